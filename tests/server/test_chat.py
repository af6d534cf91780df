import base64
import json
from pathlib import Path

import openai
import pytest

from tests.server.conftest import KEY, content
from tests.serving import history

PATH = "/v1/chat/completions"
PNG = "data:image/png;base64," + base64.b64encode(b"not really a picture").decode()


def streamed(server, *texts, **fields):
    with server.streaming(*texts, **fields) as events:
        *chunks, done = events
    assert done == "[DONE]"
    return chunks


def answer(server, *messages):
    return server.chat.post(PATH, json={"messages": messages}).json()["choices"][0]["message"]["content"]


@pytest.mark.parametrize("stream", [False, True])
def test_the_openai_sdk_continues_one_process(python, stream):
    with openai.OpenAI(base_url=str(python.chat.base_url.join("/v1")), api_key="made-up") as client:

        def say(*texts):
            reply = client.chat.completions.create(model="any", messages=history(*texts), stream=stream)
            return (
                "".join(c.choices[0].delta.content or "" for c in reply) if stream else reply.choices[0].message.content
            )

        assert [model.id for model in client.models.list()] == ["python"]
        assert say("x = 6") == ""
        assert say("x = 6", "", "x * 7") == "42"


def test_a_stream_has_the_shape_that_clients_insist_on(acp):
    script = "think hm; tool Read; say a; say b; usage 5 2"
    chunks = streamed(acp, script, stream_options={"include_usage": True})
    *steps, usage = chunks
    deltas = [chunk["choices"][0]["delta"] for chunk in steps]
    assert len({chunk["id"] for chunk in chunks}) == 1
    assert {chunk["object"] for chunk in chunks} == {"chat.completion.chunk"}
    assert [delta.get("role") for delta in deltas] == ["assistant"] + [None] * (len(deltas) - 1)
    assert [chunk["choices"][0]["finish_reason"] for chunk in steps] == [None] * (len(steps) - 1) + ["stop"]
    assert all(delta.keys() <= {"role", "content", "reasoning_content"} for delta in deltas)
    assert content(chunks) == "ab" == acp.reply(script)
    reasoning = "".join(delta.get("reasoning_content", "") for delta in deltas)
    assert reasoning.startswith("hm")
    assert "Read" in reasoning
    assert (usage["choices"], usage["usage"]) == ([], {"prompt_tokens": 5, "completion_tokens": 2, "total_tokens": 7})


def test_usage_is_never_invented(acp):
    assert "usage" not in acp.complete("say a").json()
    assert not any("usage" in chunk for chunk in streamed(acp, "say a; usage 1 1"))
    assert streamed(acp, "say a", stream_options={"include_usage": True})[-1]["usage"]["total_tokens"] == 0


@pytest.mark.parametrize("ending", ["exit 1", "error it broke"])
def test_a_failure_is_an_error_and_never_text_or_stop(acp, ending):
    *text, error, finish = streamed(acp, f"say partial; {ending}")
    assert content(text) == "partial"
    assert error["error"]["type"] == "internal_error"
    assert finish["choices"][0]["finish_reason"] == "error"
    plain = acp.complete(f"say partial; {ending}")
    assert (plain.status_code, plain.headers["x-should-retry"]) == (500, "false")


def test_empty_deltas_keep_a_silent_stream_open(acp, tmp_path):
    with acp.streaming(f"wait {tmp_path}/go; say late") as events:
        assert [next(events)["choices"][0]["delta"] for _ in range(3)][1:] == [{}, {}]
        (tmp_path / "go").touch()
        assert content(list(events)[:-1]) == "late"


def test_a_large_chunk_is_split_into_short_lines(acp):
    chunks = streamed(acp, "big 300000")
    assert content(chunks) == "x" * 300000
    assert max(len(json.dumps(chunk)) for chunk in chunks) < 64 << 10


def test_a_large_prompt_arrives_whole(acp):
    assert acp.reply("x" * 300_000 + "\nlength") == "300007"


def test_instructions_and_parts_reach_the_agent_in_order(acp):
    parts = [{"type": "text", "text": "first"}, {"type": "text", "text": "prompt"}]
    heard = answer(
        acp,
        {"role": "system", "content": "Be brief."},
        {"role": "developer", "content": [{"type": "text", "text": "Be kind."}]},
        {"role": "user", "content": "earlier"},
        {"role": "assistant", "content": None, "tool_calls": [{"function": {"name": "add", "arguments": "[1]"}}]},
        {"role": "tool", "content": "seven"},
        {"role": "user", "content": parts},
    )
    places = [heard.index(text) for text in ("Be brief.", "Be kind.", "earlier", "add", "seven", "first\nprompt")]
    assert places == sorted(places)


def test_a_data_image_reaches_a_terminal_agent_as_a_file_and_no_url_is_fetched(demo):
    parts = [{"type": "image_url", "image_url": {"url": url}} for url in (PNG, str(demo.api.base_url.join("/metrics")))]
    reply = answer(demo, {"role": "user", "content": [{"type": "text", "text": "look"}, *parts]})
    assert Path(reply.rpartition("Attached image: ")[2].strip()).read_bytes() == b"not really a picture"
    assert "/metrics" in reply
    assert "getMetrics" not in demo.output


def test_nulls_and_unknown_fields_are_accepted(acp):
    nulls = dict.fromkeys(
        ["model", "stream", "stream_options", "temperature", "top_p", "max_tokens", "stop", "n", "user"]
    )
    tools = [{"type": "function", "function": {"name": "f"}}]
    assert acp.reply("say ok", **nulls, tools=tools, tool_choice="auto", metadata={"a": 1}) == "ok"


@pytest.mark.parametrize(
    ("fields", "param"),
    [
        ({"n": 2}, "n"),
        ({"tool_choice": "required"}, "tool_choice"),
        ({"tool_choice": {"type": "function", "function": {"name": "f"}}}, "tool_choice"),
        ({"top_p": 0}, "top_p"),
        ({"stop": ["x"] * 65}, "stop"),
        ({"messages": history("a", "b")}, "messages"),
        ({"messages": [{"role": "system", "content": "a"}]}, "messages"),
        ({"messages": [{"role": "user", "content": [{"type": "audio"}]}]}, "messages[0].content[0].type"),
        (
            {"messages": [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": PNG + "?"}}]}]},
            "messages[0].content[0].image_url.url",
        ),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(acp, fields, param):
    response = acp.complete("say a", **fields)
    assert (response.status_code, response.json()["error"]["param"]) == (400, param)


def test_stop_cuts_the_reply_and_stops_the_agent(acp, demo):
    script = "say one ST; say OP two; stall 600"
    assert acp.reply(script, stop="STOP") == "one " == content(streamed(acp, script, stop=["never", "STOP"]))
    assert acp.reply("say ends in ST", stop="STOP") == "ends in ST"
    assert demo.reply("count 40", stop="\n4") == "1\n2\n3"


def test_a_reply_cut_by_the_models_limit_says_so(acp):
    assert acp.complete("say a; stop max_tokens").json()["choices"][0]["finish_reason"] == "length"


def test_a_question_is_denied_and_the_reply_says_how_to_allow_it(acp, demo):
    for reply, start in ((acp.reply("ask rm x"), "denied"), (demo.reply("ask"), "Denied.")):
        assert reply.startswith(start)
        assert "--safety autonomous" in reply


def test_the_responses_api_is_pointed_elsewhere(acp):
    with (
        openai.OpenAI(base_url=str(acp.chat.base_url.join("/v1")), api_key=KEY) as client,
        pytest.raises(openai.NotFoundError, match="chat completions"),
    ):
        client.responses.create(model="any", input="hi")
