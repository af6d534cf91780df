"""Our own server, as a process, on free ports and with a key."""

import contextlib
import os
import re
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from moorage.conformance.findings import CannotStart

_PATIENCE = 60
_ADDRESSES = {"agentapi": r"^ +AgentAPI +(\S+)$", "chat": r"^ +Chat API +(\S+)/v1$"}


@dataclass(frozen=True, slots=True)
class Launch:
    key: str
    process: "subprocess.Popen[bytes]"
    log: Path

    def urls(self) -> dict[str, str]:
        """Waits for the start-up message."""
        deadline = time.monotonic() + _PATIENCE
        while "Try it" not in (output := self.log.read_text(errors="replace")):
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise CannotStart(f"The server did not start.\n{self.log.read_text(errors='replace')}".strip())
            time.sleep(0.01)
        return {api: re.findall(line, output, re.MULTILINE)[0] for api, line in _ADDRESSES.items()}


@contextlib.contextmanager
def launched(*arguments: str) -> Iterator[Launch]:
    key = secrets.token_hex(16)
    flags = ("--port", "0", "--listen", "127.0.0.1:0", "--api-key-env", "MOORAGE_CONFORM_KEY", "--log-level", "warning")
    # AgentAPI's variables would set its flags, such as a state file to overwrite.
    variables = {name: value for name, value in os.environ.items() if not name.startswith("AGENTAPI_")}
    with (
        tempfile.TemporaryDirectory(prefix="moorage-conform-") as folder,
        (log := Path(folder, "server.log")).open("wb") as output,
        subprocess.Popen(
            [sys.executable, "-m", "moorage", "server", *flags, *arguments],
            cwd=folder,
            env=variables | {"MOORAGE_CONFORM_KEY": key},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
        ) as process,
    ):
        try:
            yield Launch(key, process, log)
        finally:
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(_PATIENCE)
            process.kill()
