import functools

import pytest

from tests.model import ScriptedModel
from tests.team.teams import talking


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def team(model, tmp_path):
    """`async with team(toolsets=…) as talk:` is a conversation with a team whose default agent has those fields."""
    return functools.partial(talking, model, tmp_path)


@pytest.fixture
def work(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "work"
