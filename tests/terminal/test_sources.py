"""Exact text from an agent's own files."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorage.runner.events import Failure, Session, Text
from moorage.runner.terminal.wording import Wording
from tests.terminal import ready, script

PROFILE = r"""
    environment: {LOG: "{private}/log.jsonl"}
    input: '^> ?\Z'
    settle: 0
    sources:
      - file: "{private}/log.jsonl"
        session: {value: session}
        text: {when: {role: agent, aside: null}, value: parts.text}
        failure: {value: error}
        end: {when: {done: true}}
"""
AGENT = """
    import json
    log = open(os.environ['LOG'], 'a', buffering=1)
    def note(**record): print(json.dumps(record), file=log)
    note(role='agent', parts=[{'text': 'From an earlier session.'}], session='s-1')
    while True:
        said = input('> ')
        print('On screen: ' + said.replace('garbled', '?'))
        if said == 'fail':
            note(error='HTTP 400')
        elif said != 'mute':
            print('not JSON', file=log)
            note(role='agent', aside=1, parts=[{'text': 'A subagent.'}], session='--not-an-id')
            note(role='agent', parts=[{'text': '# One'}])
            note(role='agent', parts=[{'text': '**'}, {'text': said + '**'}], done=True)
"""


@pytest.mark.anyio
async def test_text_is_exact_while_the_source_speaks_and_the_screens_when_it_does_not(tmp_path):
    async with ready(tmp_path, script(AGENT), profile=PROFILE) as it:
        for sessions in ([Session("s-1")], []):
            events = await it.turn("hi")
            assert (events.text, events.view, events.of(Session)) == ("# One\n\n**hi**", "On screen: hi", sessions)
        assert (await it.turn("garbled")).view == "# One\n\n**garbled**"
        assert (await it.turn("fail"))[-1] == Failure("HTTP 400")
        assert (await it.turn("mute")).of(Text) == [Text("On screen: mute", exact=False)]


@given(st.lists(st.lists(st.text("ab \n", max_size=3), min_size=1, max_size=4), max_size=3), st.randoms())
def test_pieces_in_any_order_add_up(messages, chance):
    wording, said = Wording(), ""
    for name, pieces in enumerate(messages):
        for index in chance.sample([*range(len(pieces))] * 2, 2 * len(pieces)):
            wording.add(name, index, pieces[index], last=index == len(pieces) - 1)
            assert wording.text(final=False).startswith(said)
            said = wording.text(final=False)
    whole = ["".join(pieces).rstrip().lstrip("\n") for pieces in messages]
    assert said == wording.text(final=True) == "\n\n".join(filter(None, whole))


@pytest.mark.parametrize(("closing", "whole"), [("one two", "one two"), ("one", "one"), ("other", "one\n\nother")])
def test_a_closing_statement_supplies_lost_pieces(closing, whole):
    wording = Wording()
    wording.add("m", 0, "one ", last=False)
    wording.closing = closing
    assert wording.text(final=True) == whole


@pytest.mark.parametrize(
    ("exact", "early", "whole"),
    [
        ("Answer 1.", "● Answer 1", "● Answer 1."),
        ("Is it **done, then?**", "Is it done,\n  then", "Is it done,\n  then?"),
        ("```py\nx = 10\n```", " 1 x = 1", " 1 x = 10"),
        ("Shipped 🎉", "Shipped", "Shipped 🎉"),
    ],
)
def test_last_words_are_painted_only_with_their_closing_sign(exact, early, whole):
    wording = Wording()
    wording.closing = exact
    assert (wording.is_painted(early), wording.is_painted(whole)) == (False, True)
