import pytest

from moorage.conformance.launch import launched


@pytest.fixture(scope="session")
def demo():
    """Our server on the demo agent: `urls()` and `key`."""
    with launched("--demo") as server:
        yield server
        assert "Traceback" not in server.log.read_text(), server.log.read_text()
