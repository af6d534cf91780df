"""Where providers differ from each other, and from the scripted model."""

import json

import pytest

from moorage.runner.events import End, Failure, Usage
from moorage.runner.prompts import Said, Sampling
from tests.model import Call, Think
from tests.team.sites import site
from tests.team.teams import defined, tools

pytestmark = [pytest.mark.anyio, pytest.mark.filterwarnings("ignore:Model .* is deprecated")]

CLAUDE = "anthropic/claude-haiku-4-5"


def chunk(finish=None, usage=None, **delta):
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return {"id": "1", "model": "m", "created": 1, "choices": [choice], "usage": usage}


def stream(*events):
    body = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
    return 200, {"content-type": "text/event-stream"}, body.encode()


def refusal(status, **error):
    return status, {"content-type": "application/json"}, json.dumps({"error": {"message": "no", **error}}).encode()


@pytest.fixture
def answered(team):
    async def answered(page):
        """The events of a turn against a server that always gives this page, and how often it was asked."""
        with site({"/chat/completions": page}) as server:
            async with team(**defined("openai/m", base_url=server.url), fallback={"retries": 1}) as talk:
                return await talk.turn("hi"), len(server.seen)

    return answered


@pytest.mark.parametrize(("word", "reason"), [("eos", "stop"), ("model_length", "length")])
async def test_other_words_for_an_ending_are_known(answered, word, reason):
    events, _ = await answered(stream(chunk(content="a"), chunk(word)))
    assert (events.text, events[-1]) == ("a", End(reason))


@pytest.mark.parametrize(
    ("page", "words", "requests"),
    [
        (stream(chunk(content="par")), "without a `finish_reason`", 1),
        (stream(chunk(content="par"), chunk("abort")), "did not finish its reply: abort", 1),
        (stream(chunk(content="par"), chunk("content_filter")), "content_filter", 1),
        (stream(chunk(refusal="I will not."), chunk("stop")), "I will not.", 1),
        (stream(), "ended without content", 2),
        (stream({"error": {"message": "busy", "type": "server_error"}}), "busy", 2),
        (refusal(429, code="insufficient_quota", type="insufficient_quota"), "answered 429", 1),
        (refusal(400, code=400, type="exceed_context_size_error"), "Start a new conversation", 1),
    ],
)
async def test_what_is_no_answer_fails_and_is_repeated_only_if_that_may_help(answered, page, words, requests):
    events, asked = await answered(page)
    assert (type(events[-1]), asked) == (Failure, requests)
    assert words in events[-1].message


async def test_usage_that_every_chunk_repeats_counts_once(answered):
    totals = [{"prompt_tokens": 7, "completion_tokens": count, "total_tokens": 7 + count} for count in (1, 2)]
    events, _ = await answered(stream(chunk(None, totals[0], content="a"), chunk("stop", totals[1], content="b")))
    assert events.of(Usage) == [Usage(7, 2)]


@pytest.mark.parametrize("name", [CLAUDE, "google/gemini-3.8-flash"])
async def test_signatures_go_back_and_nothing_blank_does(team, model, name):
    model.reply().reply(Think("Hm."), "\n\n", Call("think", {"thought": "t"})).reply(" ")
    async with team(model=name, toolsets=tools("think")) as talk:
        ends = [(await talk.turn("one", history=(Said("user", " "), Said("assistant", ""))))[-1]]
        ends += [(await talk.turn(text))[-1] for text in ("two", "three")]
    last = model.requests[-1]
    assert (ends, b"c2lnbmVk" in last.raw) == ([End()] * 3, True)
    assert [part for message in last.messages for part in message.parts if not part.strip()] == []


async def test_claude_is_sent_only_what_it_takes(team, model):
    async with team(model=CLAUDE) as talk:
        await talk.turn("hi", sampling=Sampling(temperature=1.5, stop=("\n", "END")))
    assert (model.requests[0].body["temperature"], model.requests[0].body["stop_sequences"]) == (1, ["END"])


@pytest.mark.parametrize("off", [False, True])
async def test_claude_caches_and_thinks_between_calls_unless_told_not_to(team, model, off):
    options = {"disable_prompt_caching": True, "interleaved_thinking": False} if off else {}
    async with team(**defined(CLAUDE, provider_opts=options), instruction="Be brief.") as talk:
        await talk.turn("hi")
    (request,) = model.requests
    assert request.raw.count(b"cache_control") == (0 if off else 2)
    assert ("interleaved" in request.headers.get("anthropic-beta", "")) != off


@pytest.mark.parametrize(("maker", "header"), [("openai", "Authorization"), ("anthropic", "x-api-key")])
async def test_headers_meant_for_one_provider_reach_no_other(team, model, monkeypatch, maker, header):
    monkeypatch.setenv(f"{maker.upper()}_CUSTOM_HEADERS", f"Gate-Key: hush\n{header}: hush")
    monkeypatch.setenv("OPENAI_ORG_ID", "hush")
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "hush")
    top = {"providers": {"own": {"provider": maker, "base_url": f"{model.url}/v1", "token_key": "K"}}}
    for name in (maker, "own"):
        async with team(model=f"{name}/m", top=top, env={"K": "mine"}) as talk:
            await talk.turn("hi")
    theirs, own = (request.headers for request in model.requests)
    assert (theirs["gate-key"], "hush" in str(own), own[header.lower()].split()[-1]) == ("hush", False, "mine")
