import sys

import psutil
import pytest

from tests.acp import SCRIPTED
from tests.serving import serving

ACP = ("--acp", "--", *SCRIPTED)
PYTHON = ("--", sys.executable, "-qi")
KEY = "a-key-of-some-length"


def gone(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def content(chunks):
    return "".join(choice["delta"].get("content", "") for chunk in chunks for choice in chunk.get("choices", ()))


@pytest.fixture(scope="session")
def acp():
    """Shared, so tests keep to conversations of their own."""
    with serving("--max-agents", 200, "--max-idle-runtimes", 1, "--heartbeat", "200ms", *ACP, key=KEY) as server:
        yield server


@pytest.fixture(scope="session")
def demo():
    with serving("--max-agents", 200, "--max-idle-runtimes", 1, "--heartbeat", "200ms", "--demo") as server:
        yield server


@pytest.fixture(scope="session")
def python():
    with serving("--max-agents", 200, "--max-idle-runtimes", 1, *PYTHON) as server:
        yield server


@pytest.fixture
def name(request):
    """A conversation's name that no other test uses."""
    return ascii(request.node.nodeid)[-200:].strip("'")
