"""What reaches each provider, and what comes back."""

import base64
import json
import struct
import zlib

import pytest

from moorage.runner.events import End, Failure, Thought
from moorage.runner.events import Usage as Counted
from moorage.runner.prompts import Image, Said, Sampling
from tests.model import Call, Cut, Fail, Think, Truncated, Usage
from tests.team.sites import site
from tests.team.teams import KEY, defined, tools

pytestmark = [pytest.mark.anyio, pytest.mark.filterwarnings("ignore:Model .* is deprecated")]

DIALECTS = ["openai/gpt-4o", "openai/gpt-4.1", "anthropic/claude-haiku-4-5", "google/gemini-2.5-flash"]
each_dialect = pytest.mark.parametrize("name", DIALECTS)
AT_ONCE = {"retry-after-ms": "1"}


@each_dialect
async def test_a_reply_streams_with_thoughts_tools_and_usage(team, model, name):
    model.reply(Think("Hm."), "Let me see.", Call("think", {"thought": "t"}), Usage(7, 3)).reply("Hel", "lo")
    async with team(model=name, instruction="Be brief.", toolsets=tools("think")) as talk:
        events = await talk.turn("hi")
    assert (events.text, events[-1]) == ("Let me see.\n\nHello", End())
    assert events.of(Thought) == [Thought("Hm.")]
    assert events.of(Counted) == [Counted(7, 3), Counted(10, 5)]
    first, second = model.requests
    assert (first.system, first.text, first.tools) == ("Be brief.", "hi", ["think"])
    assert "Noted." in second.results[0]
    assert any(KEY in value for value in first.headers.values())


@each_dialect
async def test_history_system_images_and_sampling_reach_the_model(team, model, name):
    history = (Said("user", "one"), Said("assistant", "two"))
    image, sampling = Image("image/png", b"\x89PNG pixels"), Sampling(0.25, None, 77, ("HALT",))
    async with team(model=name, instruction="Be brief.") as talk:
        await talk.turn("three", system="Speak French.", history=history, images=(image,), sampling=sampling)
        await talk.turn("four", sampling=Sampling(top_p=0.125))
    first, second = model.requests
    assert [(m.role, m.text) for m in first.messages] == [("user", "one"), ("assistant", "two"), ("user", "three")]
    assert first.system == second.system == "Be brief.\n\nSpeak French."
    assert base64.b64encode(image.data) in first.raw
    settings = first.body.get("generationConfig", first.body)
    assert settings["temperature"] == 0.25
    assert 77 in settings.values()
    assert (["HALT"] in settings.values()) == (first.dialect != "responses")  # That API has no such setting.
    assert 0.125 in second.body.get("generationConfig", second.body).values()


@each_dialect
@pytest.mark.parametrize("ending", [Cut(), Fail(500)])
async def test_a_broken_stream_fails_without_a_retry_and_is_forgotten(team, model, name, ending):
    model.reply("fine").reply("part", ending).reply("again")
    async with team(model=name) as talk:
        await talk.turn("one")
        assert isinstance((await talk.turn("two"))[-1], Failure)
        assert (await talk.turn("two")).text == "again"
    assert [message.text for message in model.requests[2].messages] == ["one", "fine", "two"]


@each_dialect
async def test_a_reply_cut_by_its_length_says_so(team, model, name):
    model.reply("part", Truncated())
    async with team(model=name) as talk:
        events = await talk.turn("hi")
    assert (events.text, events[-1]) == ("part", End("length"))


@each_dialect
async def test_only_we_retry_and_only_as_often_as_the_file_says(team, model, name):
    model.default = lambda request: [Fail(503, "down", AT_ONCE)]
    async with team(model=name, fallback={"retries": 1}) as talk:
        failure = (await talk.turn("hi"))[-1]
    assert "answered 503: down" in failure.message
    assert len(model.requests) == 2


async def test_retry_after_is_waited_for_unless_it_is_too_long(team, model):
    model.reply(Fail(429, "slow", {"retry-after": "1"})).reply("ok").reply(Fail(429, "slow", {"retry-after": "900"}))
    async with team() as talk:
        assert (await talk.turn("hi")).text == "ok"
        assert "wait 900 s" in (await talk.turn("hi"))[-1].message
    assert model.requests[1].received - model.requests[0].received >= 0.99
    assert len(model.requests) == 3


@pytest.mark.parametrize(("status", "models"), [(429, "a b b"), (401, "a b b"), (400, "a b a"), (500, "a a a b b")])
async def test_a_fallback_takes_over_and_stays_for_the_cooldown(team, model, status, models):
    for _ in range(3 if status == 500 else 1):
        model.reply(Fail(status, headers=AT_ONCE))
    async with team(model="xai/a", fallback={"models": ["mistral/b"]}) as talk:
        assert [(await talk.turn("hi"))[-1] for _ in range(2)] == [End(), End()]
    assert [request.model for request in model.requests] == models.split()


async def test_an_error_that_quotes_the_key_is_redacted(team, model):
    model.reply(Fail(401, f"Wrong key {KEY}"))
    async with team() as talk:
        assert (await talk.turn("hi"))[-1] == Failure("The model gpt-4o answered 401: Wrong key [redacted].")


@pytest.mark.parametrize(
    ("name", "budget", "sent"),
    [
        ("openai/gpt-5.6-terra", "high", b'"effort":"high"'),
        ("openai/gpt-5.6-terra", None, b'"effort":"medium"'),
        ("google/gemini-2.5-flash", None, b'houghts":true'),
        ("xai/grok-3-mini", "low", b'"reasoning_effort":"low"'),
        ("anthropic/claude-haiku-4-5", None, b'"budget_tokens":8192'),
        ("anthropic/claude-haiku-4-5", 2000, b'"budget_tokens":2000'),
        ("anthropic/claude-sonnet-5-5", "adaptive", b'"type":"adaptive"'),
        ("google/gemini-2.5-flash", 512, b'udget":512'),
    ],
)
async def test_a_thinking_budget_is_put_in_the_providers_terms(team, model, name, budget, sent):
    async with team(**defined(name, thinking_budget=budget)) as talk:
        await talk.turn("hi")
    assert sent in model.requests[0].raw.replace(b" ", b"")


@each_dialect
async def test_structured_output_is_asked_for_and_checked(team, model, name):
    schema = {"type": "object", "properties": {"age_in_years": {"type": "integer"}}, "required": ["age_in_years"]}
    model.reply('```json\n{"age_in_years"', ": 3}\n```").reply('{"age_in_years": "x"}')
    async with team(model=name, structured_output={"name": "person", "schema": schema}) as talk:
        assert (await talk.turn("hi")).text == '{"age_in_years": 3}'
        wrong = await talk.turn("hi")
    assert b"age_in_years" in model.requests[0].raw
    assert (wrong.text, "does not fit structured_output" in wrong[-1].message) == ("", True)


async def test_a_provider_of_the_file_gets_only_its_own_key(team, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    url = f"{model.url}/v1"
    providers = {"open": {"base_url": url}, "own": {"base_url": url, "token_key": "K", "api_type": "openai_responses"}}
    for name in providers:
        async with team(model=f"{name}/org/m", top={"providers": providers}, env={"K": "mine"}) as talk:
            await talk.turn("hi", sampling=Sampling(max_tokens=9))
    open, own = model.requests
    assert (open.model, open.body["max_tokens"], KEY in str(open.headers)) == ("org/m", 9, False)
    assert (own.dialect, own.headers["authorization"]) == ("responses", "Bearer mine")


async def test_azure_is_called_by_deployment(team, model):
    async with team(**defined("azure/gpt-4o", base_url=model.url), env={"AZURE_API_KEY": "k"}) as talk:
        await talk.turn("hi")
    assert model.requests[0].path.startswith("/openai/deployments/gpt-4o/chat/completions?api-version=")
    assert model.requests[0].headers["api-key"] == "k"


async def test_docker_model_runner_is_configured_once(team):
    options = {"runtime_flags": "-ub 1024", "speculative_num_tokens": 16}
    with site({"/engines/_configure": (202, {}, b"")}) as runner:
        async with team(**defined("dmr/ai/q", provider_opts=options), env={"MODEL_RUNNER_HOST": runner.url}) as talk:
            await talk.turn("hi")
            await talk.turn("hi")
    assert [path for path, _, _ in runner.seen] == ["/engines/_configure", *["/engines/v1/chat/completions"] * 2]
    expected = {"model": "ai/q", "runtime-flags": ["-ub", "1024"], "speculative": {"num_tokens": 16}}
    assert json.loads(runner.seen[0][2]) == expected


def bedrock_reply(text, stop="end_turn"):
    """In AWS's event stream encoding."""

    def frame(kind, payload):
        fields = {":event-type": kind, ":content-type": "application/json", ":message-type": "event"}
        head = b"".join(
            bytes([len(k)]) + k.encode() + struct.pack(">BH", 7, len(v)) + v.encode() for k, v in fields.items()
        )
        body = json.dumps(payload).encode()
        prelude = struct.pack(">II", len(head) + len(body) + 16, len(head))
        data = prelude + struct.pack(">I", zlib.crc32(prelude)) + head + body
        return data + struct.pack(">I", zlib.crc32(data))

    events = {
        "messageStart": {"role": "assistant"},
        "contentBlockDelta": {"contentBlockIndex": 0, "delta": {"text": text}},
        "contentBlockStop": {"contentBlockIndex": 0},
        **({"messageStop": {"stopReason": stop}} if stop else {}),
        "metadata": {"usage": {"inputTokens": 4, "outputTokens": 2, "totalTokens": 6}},
    }
    return 200, {"content-type": "application/vnd.amazon.eventstream"}, b"".join(map(frame, events, events.values()))


@pytest.mark.parametrize(
    ("env", "authorization"),
    [
        ({"AWS_BEARER_TOKEN_BEDROCK": "token"}, "Bearer token"),
        ({"AWS_ACCESS_KEY_ID": "ID", "AWS_SECRET_ACCESS_KEY": "s"}, "AWS4-HMAC-SHA256 Credential=ID/"),
    ],
)
async def test_bedrock_takes_either_kind_of_key(team, monkeypatch, env, authorization):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    name = "anthropic.claude-haiku-4-5"
    with site({f"/model/{name}/converse-stream": bedrock_reply("Hello")}) as aws:
        file = defined(f"amazon-bedrock/{name}", thinking_budget=2000, provider_opts={"endpoint_url": aws.url})
        async with team(**file, env=env) as talk:
            events = await talk.turn("hi")
    assert (events.text, events.of(Counted), events[-1]) == ("Hello", [Counted(4, 2)], End())
    ((_, headers, body),) = aws.seen
    assert headers["authorization"].startswith(authorization)
    assert b"cachePoint" in body
    assert json.loads(body)["additionalModelRequestFields"]["thinking"]["budget_tokens"] == 2000


@pytest.mark.parametrize(
    ("page", "ending", "requests"),
    [
        (bedrock_reply("part", "max_tokens"), "length", 1),
        (bedrock_reply("part", "guardrail_intervened"), "guardrail_intervened", 1),
        (bedrock_reply("part", None), "The model amazon.nova-pro-v1", 1),
        ((429, {"x-amzn-errortype": "ThrottlingException"}, b'{"message": "Slow down"}'), "429: Slow down", 2),
        (
            (400, {"x-amzn-errortype": "ValidationException"}, b'{"message": "Input is too long"}'),
            "new conversation",
            1,
        ),
    ],
    ids=range(5),
)
async def test_bedrocks_endings_and_errors(team, monkeypatch, page, ending, requests):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    with site({"/model/amazon.nova-pro-v1/converse-stream": page}) as aws:
        file = defined("amazon-bedrock/amazon.nova-pro-v1", provider_opts={"endpoint_url": aws.url})
        async with team(**file, fallback={"retries": 1}, env={"AWS_BEARER_TOKEN_BEDROCK": "token"}) as talk:
            last = (await talk.turn("hi"))[-1]
    assert ending in str(last)
    assert len(aws.seen) == requests
