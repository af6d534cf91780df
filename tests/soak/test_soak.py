import pytest

from tests.soak.run import soak


@pytest.mark.parametrize("kind", ["pty", "acp", "team"])
def test_a_short_soak(kind, tmp_path):
    early, late = soak(kind, tmp_path, turns=60, kills=1, seed=1)
    assert late[0] < early[0] + 30
