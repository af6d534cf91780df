"""The scripted model, read by each vendor's own SDK."""

import json
from dataclasses import dataclass

import anthropic
import httpx
import openai
import pytest
from google import genai

from tests.model import Call, Cut, Fail, Gate, ScriptedModel, Think, Usage, model_process
from tests.serving import eventually

ASK = [{"role": "user", "content": "hi"}]


@dataclass
class Heard:
    text: str
    calls: list
    usage: tuple


def via_chat(url, streamed):
    tools = [{"type": "function", "function": {"name": "add", "strict": True}}]
    fields = {"model": "m", "messages": [{"role": "system", "content": "Be brief."}, *ASK], "tools": tools}
    with openai.OpenAI(base_url=f"{url}/v1", api_key="k", max_retries=0) as client:
        if streamed:
            with client.chat.completions.stream(**fields, stream_options={"include_usage": True}) as stream:
                reply = stream.get_final_completion()
        else:
            reply = client.chat.completions.create(**fields)
    message = reply.choices[0].message
    calls = [(call.function.name, json.loads(call.function.arguments)) for call in message.tool_calls]
    return Heard(message.content, calls, (reply.usage.prompt_tokens, reply.usage.completion_tokens))


def via_responses(url, streamed):
    fields = {"model": "m", "instructions": "Be brief.", "input": ASK, "tools": [{"type": "function", "name": "add"}]}
    with openai.OpenAI(base_url=f"{url}/v1", api_key="k", max_retries=0) as client:
        if streamed:
            with client.responses.stream(**fields) as stream:
                reply = stream.get_final_response()
        else:
            reply = client.responses.create(**fields)
    calls = [(item.name, json.loads(item.arguments)) for item in reply.output if item.type == "function_call"]
    return Heard(reply.output_text, calls, (reply.usage.input_tokens, reply.usage.output_tokens))


def via_anthropic(url, streamed):
    fields = {"model": "m", "max_tokens": 9, "system": "Be brief.", "messages": ASK, "tools": [{"name": "add"}]}
    with anthropic.Anthropic(base_url=url, api_key="k", max_retries=0) as client:
        if streamed:
            with client.messages.stream(**fields) as stream:
                reply = stream.get_final_message()
        else:
            reply = client.messages.create(**fields)
    text = "".join(block.text for block in reply.content if block.type == "text")
    calls = [(block.name, block.input) for block in reply.content if block.type == "tool_use"]
    return Heard(text, calls, (reply.usage.input_tokens, reply.usage.output_tokens))


def via_gemini(url, streamed):
    config = {"system_instruction": "Be brief.", "tools": [{"function_declarations": [{"name": "add"}]}]}
    fields = {"model": "m", "contents": "hi", "config": config}
    with genai.Client(api_key="k", vertexai=False, http_options={"base_url": url}) as client:
        models = client.models
        chunks = list(models.generate_content_stream(**fields)) if streamed else [models.generate_content(**fields)]
    parts = [part for chunk in chunks for part in chunk.parts]
    text = "".join(part.text for part in parts if part.text and not part.thought)
    calls = [(part.function_call.name, part.function_call.args) for part in parts if part.function_call]
    usage = chunks[-1].usage_metadata
    return Heard(text, calls, (usage.prompt_token_count, usage.candidates_token_count))


each_sdk = pytest.mark.parametrize("ask", [via_chat, via_responses, via_anthropic, via_gemini])


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model


def post(url, text="hi", **fields):
    body = {"model": "m", "messages": [{"role": "user", "content": text}], **fields}
    return httpx.stream("POST", f"{url}/v1/chat/completions", json=body, trust_env=False, verify=False)


@each_sdk
@pytest.mark.parametrize("streamed", [False, True])
def test_one_script_serves_every_dialect(model, ask, streamed):
    model.reply(Think("h"), Think("m"), "Hel", "lo", Call("add", {"a": 1}), Call("add", {"a": 2}), Usage(7, 3))
    assert ask(model.url, streamed) == Heard("Hello", [("add", {"a": 1}), ("add", {"a": 2})], (7, 3))
    [request] = model.requests
    assert (request.text, request.system, request.tools, request.model) == ("hi", "Be brief.", ["add"], "m")
    assert request.streamed == streamed


@each_sdk
def test_an_error_has_its_message_and_headers(model, ask):
    model.reply(Fail(429, "slow down", {"retry-after": "7"}))
    with pytest.raises(Exception, match="slow down") as caught:
        ask(model.url, True)
    assert (caught.value.response.status_code, caught.value.response.headers["retry-after"]) == (429, "7")


def test_a_gate_holds_the_rest_of_a_reply(model):
    model.reply("before", gate := Gate(), "after")
    with post(model.url, stream=True) as response:
        lines = response.iter_lines()
        assert any("before" in line for line in lines)
        assert gate.reached.wait(60)
        assert model.requests[0].finished is None
        gate.release()
        assert any("after" in line for line in lines)
    assert eventually(lambda: model.requests[0].finished) > model.requests[0].received


def test_a_client_that_leaves_is_noticed(model):
    model.reply("before", Gate())
    with post(model.url, stream=True):
        pass
    eventually(lambda: model.requests[0].hung_up)


def test_a_cut_breaks_the_stream(model):
    model.reply("before", Cut())
    with post(model.url, stream=True) as response, pytest.raises(httpx.RemoteProtocolError):
        response.read()


def test_side_requests_take_nothing_from_the_script(model):
    model.is_side = lambda request: request.text == "title?"
    model.reply("scripted")
    for text, expected in [("title?", b"A title"), ("hi", b"scripted"), ("again", b"unscripted")]:
        with post(model.url, text) as response:
            assert b'"%b"' % expected in response.read()
    assert [request.text for request in model.requests] == ["hi", "again"]


def test_as_a_process_it_is_steered_by_the_prompt():
    with model_process() as url, post(url, "chunks=3 gap=0.001") as response:
        assert b'"word0 word1 word2"' in response.read()
