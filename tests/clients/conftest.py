import pytest

from tests.clients import install

KEY = "made-up-key"


@pytest.fixture(scope="session")
def python():
    """The folder of the Python clients' programs."""
    return install.installed(install.python) / "bin"


@pytest.fixture(scope="session")
def node_modules():
    return install.installed(install.node) / "node_modules"
