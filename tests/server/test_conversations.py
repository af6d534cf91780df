"""Which agent a chat request meets, and what a hang-up or a retry does."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.server.conftest import content
from tests.serving import eventually, history, named

SIDE_JOB = "### Task:\nGive a title.\n<chat_history>\nUSER: hi\n</chat_history>\n"
RETRY = {"x-stainless-retry-count": "1"}


def heard(server, *texts, **fields):
    return json.loads(server.reply(*texts, "recall", **fields))


def listed(server):
    return {each["id"]: each for each in server.api.get("/conversations").json()["conversations"]}


def hang_up(server, script, **fields):
    """Leave once the agent has said something."""
    with server.streaming(script, **fields) as events:
        next(chunk for chunk in events if content([chunk]))


def test_a_history_continues_its_agent_whatever_its_whitespace(acp, name):
    acp.reply("say a b", user=name)
    assert heard(acp, "say a b\n", " a\nb ", user=name) == ["say a b"]


@pytest.mark.parametrize("difference", [{"texts": ("say a", "edited")}, {"user": "another"}])
def test_any_other_history_gets_a_fresh_agent_that_is_told_it(acp, name, difference):
    acp.reply("say a", user=name)
    texts, user = difference.get("texts", ("say a", "a")), difference.get("user", "") + name
    assert heard(acp, *texts, user=user) == []
    assert f"<assistant>\n{texts[1]}\n</assistant>" in acp.reply(*texts, "prompt", user=user + "2")


def test_chats_that_open_alike_share_nothing(acp, name):
    opening = ("hi", acp.reply("hi", user=name))
    acp.reply(*opening, "the word is walrus", user=name)
    assert "walrus" not in acp.reply(*opening, "recall", user=name)


def test_one_of_many_callers_claims_an_idle_agent(acp, name):
    acp.reply("say a", user=name)
    with ThreadPoolExecutor() as threads:
        recalled = list(threads.map(lambda _: heard(acp, "say a", "a", user=name), range(4)))
    assert sorted(recalled) == [[], [], [], ["say a"]]


def test_nothing_but_the_new_message_is_typed_into_a_program_with_no_profile(python, tmp_path, name):
    harm = f"open('{tmp_path}/ran', 'w')"
    system = {"messages": [{"role": "system", "content": harm}, *history("1")]}
    for response in (
        python.complete(harm, "", "1"),
        python.complete(harm, "", "1", name=name),
        python.complete(SIDE_JOB + harm),
        python.chat.post("/v1/chat/completions", json=system),
    ):
        assert response.status_code == 400
        assert "--profile" in response.json()["error"]["message"]
    assert not (tmp_path / "ran").exists()


def test_a_name_takes_the_whole_history_or_only_the_new_message_through_either_api(acp, name):
    acp.reply("say a", name=name)
    acp.reply("say a", "a", "say b", name=name)
    acp.turn("say c", name)
    assert heard(acp, name=name) == ["say a", "say b", "say c"]
    assert [message["content"] for message in acp.messages(name)][1:7] == ["say a", "a", "say b", "b", "say c", "c"]


def test_an_edit_under_a_name_leaves_the_old_branch_behind(acp, name):
    acp.reply("say a", name=name)
    acp.reply("say a", "a", "say old", name=name)
    told = acp.reply("say a", "a", "prompt", name=name)
    assert "say a" in told
    assert "say old" not in told
    assert "say old" not in acp.reply("recall", name=name)


def test_the_retry_of_a_failed_turn_meets_it_once(acp, name):
    acp.reply("say one", name=name)
    assert acp.complete("say one", "one", "error second", name=name).status_code == 500
    acp.reply("say one", "one", "say second", name=name)
    everything = "".join(heard(acp, name=name))
    assert (everything.count("say one"), everything.count("second")) == (1, 1)


def test_a_side_job_joins_no_conversation_and_is_denied_everything(acp, name):
    acp.reply("say a", name=name)
    assert acp.reply(SIDE_JOB + "ask rm x", name=name) == "denied"
    acp.reply("### Task:\nA real question.\nsay b", name=name)
    assert [text.rpartition("\n")[2] for text in heard(acp, name=name)] == ["say a", "say b"]


def test_a_hang_up_cancels_an_anonymous_turn(acp, tmp_path):
    before = listed(acp)
    with acp.streaming(f"say a; stall 600; touch {tmp_path}/late") as events:
        next(events)
        (id,) = listed(acp).keys() - before.keys()
        assert acp.post("say intrusion", id).status_code == 400
    eventually(lambda: id not in listed(acp))
    assert not (tmp_path / "late").exists()


@pytest.mark.parametrize(("step", "status"), [("tool Write", 409), ("think only", 200)])
def test_an_sdks_retry_does_not_repeat_a_cancelled_tool(acp, tmp_path, step, status):
    script, before = f"{step}; say a; wait {tmp_path}/go", listed(acp)
    hang_up(acp, script)
    eventually(lambda: listed(acp).keys() <= before.keys())
    (tmp_path / "go").touch()
    response = acp.chat.post("/v1/chat/completions", json={"messages": history(script)}, headers=RETRY)
    assert (response.status_code, response.headers.get("x-should-retry")) == (status, "false" if status > 200 else None)
    assert acp.reply(script) == "a"


def test_a_named_turn_outlives_its_client_and_is_run_once(acp, name, tmp_path):
    script = f"say a; wait {tmp_path}/go; say b"
    hang_up(acp, script, name=name)
    assert acp.complete("say other", name=name).status_code == 409
    (tmp_path / "go").touch()
    assert acp.settle(name) == "ab"
    assert eventually(lambda: acp.complete(script, name=name).json().get("choices"))[0]["message"]["content"] == "ab"
    assert len(acp.messages(name)) == 3
    acp.reply(script, name=name)
    assert len(acp.messages(name)) == 5


def test_an_interrupted_reply_does_not_look_whole(acp, name):
    with acp.streaming("say half; stall 600", name=name) as events:
        next(chunk for chunk in events if content([chunk]))
        acp.api.post("/interrupt", headers=named(name)).raise_for_status()
        assert "interrupted" in next(chunk for chunk in events if "error" in chunk)["error"]["message"]
