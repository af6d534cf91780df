import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorage.runner.acp.quirks import KNOWN, Quirks
from moorage.runner.acp.reply import Reply
from moorage.runner.acp.tools import Tools
from moorage.runner.acp.usage import Meter
from moorage.runner.events import Usage
from tests.driving import Events


def say(reply, text):
    reply.take({"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}, "messageId": "1"})


@given(
    st.sampled_from([Quirks(), *KNOWN.values()]),
    st.lists(st.text(max_size=5) | st.sampled_from(["Error: ", "API Error: ", "😀", "\n"])).map("".join),
    st.sets(st.integers(0, 40)),
)
def test_a_models_text_survives_any_cutting(quirks, text, cuts):
    units, events = text.encode("utf-16-le"), Events()
    reply = Reply(quirks, events.append, to_command=False)
    for start, end in itertools.pairwise([0, *sorted(2 * cut for cut in cuts), None]):
        say(reply, units[start:end].decode("utf-16-le", "surrogatepass"))
    assert (reply.finish(failed=False, counted=True), events.text) == (None, text)


KEYS = "type text content path newText oldText command messageId title status rawInput resource name uri"
JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["text", "diff", "completed", "\ud83d", ""]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4),
    max_leaves=8,
)
KINDS = st.sampled_from(["agent_message_chunk", "agent_thought_chunk", "tool_call", "tool_call_update", "notice"])
FIELDS = dict.fromkeys(["content", "title", "status", "rawInput", "messageId", "description"], JSON)


@given(
    st.lists(st.fixed_dictionaries({"sessionUpdate": KINDS, "toolCallId": st.just("t")}, optional=FIELDS), max_size=3)
)
def test_no_update_raises_or_gives_text_that_cannot_be_encoded(updates):
    events = Events()
    reply = Reply(Quirks(), events.append, to_command=False)
    for update in updates:
        reply.take(update)
    assert "\\ud83d" not in repr(events).replace("\\\\ud83d", "")


@given(*[st.lists(st.sampled_from("abc"), max_size=6)] * 2)
def test_a_diff_holds_every_change(old, new):
    diff = {"type": "diff", "path": "p", "oldText": "\n".join(old), "newText": "\n".join(new)}
    _, *lines = Tools().describe({"content": [diff]})[1].split("\n")
    removed, added = ([line[1:] for line in lines if line[0] == sign] for sign in "-+")
    cuts = [(at, at + len(removed)) for at in range(len(old) + 1)]
    assert any(old[start:end] == removed and old[:start] + added + old[end:] == new for start, end in cuts)


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({"totalTokens": 15, "cachedReadTokens": 4, "thoughtTokens": 2}, Usage(10, 5)),
        ({"totalTokens": 115, "cachedReadTokens": 70, "cachedWriteTokens": 30}, Usage(110, 5)),
        ({"totalTokens": 117, "cachedReadTokens": 100, "thoughtTokens": 2}, Usage(110, 7)),
        ({"cachedReadTokens": None}, Usage(10, 5)),
        ({"outputTokens": None}, None),
    ],
)
def test_cached_and_reasoning_tokens_count_once(counts, expected):
    assert Meter(cumulative=False).read({"inputTokens": 10, "outputTokens": 5, **counts}) == expected
