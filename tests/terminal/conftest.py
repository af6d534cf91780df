import pytest

from moorage.runner.terminal import watch


@pytest.fixture
def impatient(monkeypatch):
    """Shorten the quiet of last resort, so that a short stall would be taken for the end if nothing else held it."""
    monkeypatch.setattr(watch, "LAST_RESORT", 0.15)
    return 0.5
