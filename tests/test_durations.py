import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorage.runner.durations import seconds


@pytest.mark.parametrize(
    ("text", "value"),
    [("0", 0), ("90s", 90), ("1h30m", 5400), ("1.5m", 90), (".5s", 0.5), ("+5ms", 0.005), ("2µs", 2e-6), (" 1m ", 60)],
)
def test_go_durations(text, value):
    assert seconds(text) == pytest.approx(value)


@pytest.mark.parametrize("text", ["", "30", "s", "-1s", "1d", "1 m", "1M", "1e3s", "1..s", "٣s", "1" * 100_000])
def test_anything_else_is_refused_with_examples(text):
    with pytest.raises(ValueError, match=r"is not a duration; .* 30s"):
        seconds(text)


def test_a_duration_beyond_gos_is_refused():
    with pytest.raises(ValueError, match="too long"):
        seconds("9" * 400 + "h")


@given(st.lists(st.tuples(st.integers(0, 9999), st.sampled_from([("h", 3600), ("m", 60), ("ms", 0.001)])), min_size=1))
def test_parts_add_up(parts):
    text = "".join(f"{count}{unit}" for count, (unit, _) in parts)
    assert seconds(text) == pytest.approx(sum(count * size for count, (_, size) in parts))


@given(st.text("0123.+-hmsnuµ ", max_size=12))
def test_any_text_is_a_duration_or_a_value_error(text):
    with contextlib.suppress(ValueError):
        assert seconds(text) >= 0
