"""The shipped HAProxy configuration, with only its addresses changed, in front of three servers."""

import contextlib
import copy
import os
import re
import shutil
import socket
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest

from tests.acp import SCRIPTED
from tests.serving import ANY_PORTS, Server, serving

CONFIGURATION = Path(__file__).parents[2] / "deploy" / "haproxy.cfg"
KEY = "sesame"


@dataclass
class Cluster:
    front: Server
    """Its two clients go through HAProxy."""
    replicas: list[Server]
    start: Callable[..., Server]

    def restart(self, dead):
        ports = "--port", str(dead.api.base_url.port), "--listen", dead.chat.base_url.netloc.decode()
        number = self.replicas.index(dead)
        self.replicas[number] = self.start(number, ports)

    def holders(self, name):
        """The living replicas that know this conversation, asked directly."""
        living = (replica for replica in self.replicas if replica.process.poll() is None)
        lists = {replica: replica.api.get("/conversations").json()["conversations"] for replica in living}
        return [replica for replica, known in lists.items() if any(each["id"] == name for each in known)]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    haproxy = shutil.which("haproxy", path=f"{os.environ['PATH']}:/usr/sbin")
    assert haproxy, "Install HAProxy: apt-get install haproxy"
    folder = tmp_path_factory.mktemp("cluster")
    with contextlib.ExitStack() as stack:

        def start(number, ports=ANY_PORTS):
            flags = "--db", folder / f"{number}.db", "--max-agents", "50", "--max-idle-runtimes", "0"
            return stack.enter_context(serving(*flags, "--acp", "--", *SCRIPTED, key=KEY, ports=ports))

        replicas = [start(number) for number in range(3)]
        front, text, descriptors = copy.copy(replicas[0]), CONFIGURATION.read_text(), []
        for side, port in (("api", 3284), ("chat", 8083)):
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            descriptors.append(listener.fileno())
            text = text.replace(f"bind :{port}", f"bind fd@{listener.fileno()}")
            for number, replica in enumerate(replicas, 1):
                text = text.replace(f"192.0.2.{number}:{port}", getattr(replica, side).base_url.netloc.decode())
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            client = httpx.Client(base_url=url, headers={"Authorization": f"Bearer {KEY}"}, timeout=60, trust_env=False)
            setattr(front, side, stack.enter_context(client))
        addresses = re.findall(r"^ +(?:bind|server +\w+) +(\S+)", text, re.MULTILINE)
        assert all(address.startswith(("fd@", "127.0.0.1:")) for address in addresses)
        file = folder / "haproxy.cfg"
        file.write_text(text)
        process = stack.enter_context(subprocess.Popen([haproxy, "-db", "-f", file], pass_fds=descriptors))
        stack.callback(process.terminate)
        yield Cluster(front, replicas, start)
