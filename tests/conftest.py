import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def anyio_backend():
    """Tests marked `anyio` run on the event loop that the server uses."""
    return "asyncio", {"use_uvloop": True}
