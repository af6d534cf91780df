"""The logic that text passes through on its way out."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorage.runner.errors import Refused
from moorage.runner.events import Text, View
from moorage.runner.journal import Journal
from moorage.runner.log import Log, Redrawn
from moorage.runner.prompts import Prompt, Sampling
from moorage.runner.rope import Rope
from moorage.runner.turn import Turn
from moorage.runner.uploads import Uploads

TEXT = st.text("ab\n漢", max_size=12)
LONG = st.builds(lambda text, times, end: text * times + end, TEXT, st.sampled_from([1, 100, 20000]), TEXT)


@given(st.lists(LONG, max_size=6), st.integers(0, 3000))
def test_a_rope_is_its_pieces(pieces, count):
    rope, whole = Rope(), "".join(pieces)
    for piece in pieces:
        rope.add(piece)
    assert (rope.tail(count), len(rope), str(rope)) == (whole[max(0, len(whole) - count) :], len(whole), whole)


@given(st.lists(TEXT), st.lists(st.text("ab\n", max_size=4), max_size=3))
def test_a_stop_cuts_at_a_stop_however_the_text_is_split(pieces, stops):
    turn, whole = Turn(Prompt("", sampling=Sampling(stop=tuple(stops)))), "".join(pieces)
    for piece in pieces:
        turn.take(Text(piece))
    turn.close_text()
    ends = sorted((at + len(stop), at) for stop in stops if stop and (at := whole.find(stop)) >= 0)
    assert str(turn.text) == (whole[: ends[0][1]] if ends else whole)


@given(LONG, st.lists(TEXT))
def test_redraws_add_up_to_the_view_and_repeat_no_whole_line(start, endings):
    log, shown = Log(), ""
    for ending in endings:
        position = log.journal.position
        log.write(View(start + ending))
        for entry in log.journal.since(position):
            assert isinstance(entry.change, Redrawn)
            assert not shown or entry.change.keep >= start.count("\n")
            shown = "".join(shown.splitlines(keepends=True)[: entry.change.keep]) + entry.change.text
        assert shown == start + ending


def test_a_journal_is_bounded_and_says_what_it_has_lost():
    journal = Journal()
    for number in range(5000):
        journal.add(number)
    assert (journal.since(4998), journal.since(5000), journal.since(10), journal.since(5001)) == (
        [4998, 4999],
        [],
        None,
        None,
    )
    journal.add("huge", characters=5 << 20)
    assert journal.since(5000) is None


def test_uploads_have_a_quota_which_a_repeat_does_not_use(tmp_path):
    uploads = Uploads(tmp_path, quota=20_000)
    first = uploads.save("a", bytes(10_000))
    first.write_text("edited by the agent")
    assert uploads.save("a", bytes(10_000)).read_bytes() == bytes(10_000)
    with pytest.raises(Refused, match="20000 bytes"):
        uploads.save("b", bytes(10_000))
