import json

import pytest

from moorage.runner.acp.prompting import DISARM
from moorage.runner.events import End, Failure, Session, Text, Thought, ToolCall, Usage
from moorage.runner.prompts import Image, Prompt, Said

pytestmark = pytest.mark.anyio

CODEX, COPILOT, CLAUDE = "@agentclientprotocol/codex-acp", "Copilot", "@agentclientprotocol/claude-agent-acp"


def update(kind, **fields):
    return f"update {json.dumps({'sessionUpdate': kind, **fields})}"


def chunk(text, **fields):
    return update("agent_message_chunk", content={"type": "text", "text": text}, **fields)


async def test_events_keep_the_order_of_the_wire(agent):
    *events, session, end = await agent.turn("think hm; tool ls 2; say a; say b; usage 7 3")
    assert events == [
        Thought("hm"),
        ToolCall("tool-0", "ls", "running"),
        ToolCall("tool-0", "ls", "done", "oo"),
        Text("a"),
        Text("b"),
        Usage(7, 3),
    ]
    assert (type(session), end) == (Session, End())


async def test_a_prompt_arrives_exactly(agent):
    text = "  tab\t\x00\x1b[201~ 日本語 😀 \u2028\r\n" * 20_000 + "prompt"
    assert (await agent.turn(text)).text == text


async def test_thousands_of_chunks_all_come_before_the_end(agent):
    assert (await agent.turn("chunks 3000")).text == "".join(f"word{index} " for index in range(3000))


async def test_messages_are_a_blank_line_apart(agent):
    assert (await agent.turn("say; tool ls; say first; tool ls; say second")).text == "first\n\nsecond"
    steps = [chunk("a", messageId="1"), chunk("b\n", messageId="1"), chunk("c", messageId="2")]
    assert (await agent.turn(";".join(steps))).text == "ab\n\nc"


async def test_half_characters_are_joined_or_replaced(agent):
    steps = [chunk("a\ud83d"), chunk("\ude00b\ude00c"), update("tool_call", toolCallId="t", title="cut \ud83d")]
    events = await agent.turn(";".join(steps))
    assert (events.text, events.of(ToolCall)[0].title) == ("a😀b\ufffdc", "cut ?")


async def test_what_is_unknown_or_malformed_is_passed_over(agent, caplog):
    noise = ["raw Loading…", "raw [1]", "raw {}", 'raw {"method": "_x/y"}', 'raw {"id": [], "result": 1}', "update 5"]
    odd = [update("hologram"), update("agent_message_chunk", content=None), update("tool_call", toolCallId=[])]
    other = {"sessionId": "other", "update": json.loads(chunk("no").removeprefix("update "))}
    foreign = f"raw {json.dumps({'method': 'session/update', 'params': other})}"
    events = await agent.turn(";".join([*noise, *odd, foreign, "call fs/read_text_file"]))
    assert (events.text, events[-1], caplog.text) == ("-32601", End(), "")


async def test_links_and_images_become_markdown_and_notices_thoughts(agent):
    link = update("agent_message_chunk", content={"type": "resource_link", "name": "a.py", "uri": "file:///a.py"})
    image = update("agent_message_chunk", content={"type": "image", "mimeType": "image/png", "data": "AA=="})
    events = await agent.turn(";".join([update("notice", severity="warning", title="Low quota"), link, image]))
    assert events.text == "[a.py](file:///a.py)![image](data:image/png;base64,AA==)"
    assert events.of(Thought) == [Thought("Low quota")]


async def test_stop_reasons(agent):
    for reason, end in [("max_tokens", "length"), ("max_turn_requests", "length"), ("cancelled", "interrupted")]:
        assert (await agent.turn(f"stop {reason}"))[-1] == End(end)
    assert "refused" in (await agent.turn("stop refusal")).of(Failure)[0].message


async def test_an_error_fails_only_its_turn(agent):
    assert await agent.turn("say a; error boom") == [Text("a"), Failure("boom")]
    assert "Run `scripted login`" in (await agent.turn("login")).of(Failure)[0].message
    assert (await agent.turn("say b")).text == "b"


async def test_an_interrupt_keeps_the_agent(agent):
    agent.transport.send(Prompt("say a; stall 600; say b"))
    await agent.until(Text)
    agent.transport.interrupt()
    assert await agent.until() == [End("interrupted")]
    assert (await agent.turn("say c; say d")).text == "cd"


async def test_an_interrupt_straight_after_the_prompt_is_not_lost(agent):
    agent.transport.send(Prompt("stall 600"))
    agent.transport.interrupt()
    assert await agent.until() == [End("interrupted")]
    assert (await agent.turn("recall")).text == '["stall 600"]'


async def test_a_literal_prompt_is_no_command(launch):
    agent = await launch("--name", "gemini-cli")
    for start, disarmed in [("/init", True), (" \ufeff/init", True), ("$init", True), ("!x", False), ("a /x", False)]:
        text = f"{start}\nprompt"
        assert (await agent.turn(text)).text == text
        assert (await agent.turn(text, literal=True)).text == DISARM * disarmed + text


async def test_instructions_and_history_are_told(agent):
    told = (await agent.turn("prompt", system="Be brief.", history=(Said("user", "I am Ada."),))).text
    assert told.index("Be brief.") < told.index("I am Ada.") < told.rindex("prompt")


async def test_an_image_goes_as_a_block_or_else_as_a_file(launch, agent, tmp_path):
    images = (Image("image/png", b"12345"),)
    assert (await (await launch("--images")).turn("images", images=images)).text == "image/png 5"
    heard = (await agent.turn("look", images=images)).text
    [file] = tmp_path.glob("scratch/uploads/*/*.png")
    assert (str(file) in heard, file.read_bytes()) == (True, b"12345")


@pytest.mark.parametrize("flags", [(), ("--name", COPILOT, "--cumulative")])
async def test_usage_is_that_of_the_turn(launch, flags):
    agent = await launch(*flags)
    for step, expected in [("usage 7 3", [Usage(7, 3)]), ("usage 9 4", [Usage(9, 4)]), ("usage 0 0", []), ("say", [])]:
        assert (await agent.turn(step)).of(Usage) == expected


async def test_an_error_worded_as_the_last_chunk_is_a_failure(launch):
    agent = await launch("--name", COPILOT, "--cumulative")
    assert await agent.turn("say a; say Error: 400 boom") == [Text("a"), Failure("Error: 400 boom")]
    assert (await agent.turn("tool ls; usage 1 1; say Error: 400 boom"))[-1] == Failure("Error: 400 boom")
    assert (await agent.turn("say Error: the model's words; usage 1 1")).text == "Error: the model's words"
    assert (await agent.turn("say Error: a; say Info: It failed. Retrying...; say b")).text == "Error: ab"


async def test_an_error_that_is_also_worded_is_not_text(launch):
    agent = await launch("--name", CLAUDE)
    assert await agent.turn("say API Error: 400 boom; error 400 boom") == [Failure("400 boom")]


async def test_a_chunk_with_no_id_can_be_the_agents_own(launch):
    agent = await launch("--name", CODEX)
    events = await agent.turn(f"say Warning; {chunk('a', messageId='1')}")
    assert (events[:2], events[-1]) == ([Thought("Warning"), Text("a")], End())
    assert (await agent.turn("say boom; usage 1 1"))[-1] == Failure("boom")
    assert await agent.turn("/status") == [Text("You said: /status"), End()]
