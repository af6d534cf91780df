import pytest

from tests.agents.setups import set_up
from tests.model import ScriptedModel


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def real(model, tmp_path):
    """`real("claude")` is that agent's `Setup`, pointed at `model`."""
    return lambda name: set_up(name, model, tmp_path / name)
