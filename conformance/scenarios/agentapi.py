"""A conversation on AgentAPI."""

import time
from collections.abc import Iterator
from typing import Any

from moorage.conformance.findings import Skip
from moorage.conformance.harmless import COUNT, HELLO, PAUSES, SILENCE
from moorage.conformance.scenarios import Scenario
from moorage.conformance.target import Target
from moorage.conformance.wire import Event, Exchange

# Longer than the silence that SILENCE asks for.
_WATCH = 4.5


def ids_count_up(target: Target) -> None:
    """A turn is logged, with ids that count up."""
    target.ready()
    before = _log(target)
    target.say(HELLO, 200)
    target.settle()
    exchange = target.call("get-messages", 200)
    messages = exchange.body["messages"]
    if (ids := [message["id"] for message in messages]) != list(range(len(messages))):
        raise exchange.fault("ids that count up from 0", ids)
    if (users := [m["content"] for m in messages[len(before) :] if m["role"] == "user"]) != [HELLO]:
        raise exchange.fault(f"one new user message, {HELLO!r}", users)
    # The agent may still redraw what was its last message.
    if messages[: len(before)][:-1] != before[:-1]:
        raise exchange.fault("the earlier messages, unchanged", messages[: len(before)])


def status_tells_the_truth(target: Target) -> None:
    """`stable` comes only after the last text, however silent the agent."""
    target.ready()
    target.say(SILENCE, 200)
    watched_until = time.monotonic() + _WATCH
    target.settle()
    status, last = target.call("get-status", 200), _log(target)[-1]
    if target.demo:
        if "Waited" not in last["content"]:
            raise status.fault(f"`running` until the reply to {SILENCE!r}", f"`stable`, with {last['content']!r} last")
        return
    while time.monotonic() < watched_until:
        time.sleep(0.25)
        if (later := _log(target)[-1])["content"] != last["content"]:
            came = f"`stable`, and then the last message went from {last['content']!r} to {later['content']!r}"
            raise status.fault(f"`running` until the reply to {SILENCE!r}", came)


def events_replay(target: Target) -> None:
    """A new subscriber is first told every message and the status."""
    target.ready()
    log = _log(target)
    with target.call("subscribeEvents", 200) as stream:
        target.say(HELLO, 200)  # Its event marks the end of the replay, so that nothing is waited for in vain.
        replay = _until_user_message(stream, target.events("subscribeEvents", stream), len(log))
    updates = {event.data["id"]: event.data["message"] for event in replay if event.name == "message_update"}
    if missing := [
        m["id"] for m in log if m["id"] not in updates or (m["role"] == "user" and updates[m["id"]] != m["content"])
    ]:
        raise stream.fault("a replay of every message", f"none of the ids {missing}")
    if "stable" not in _statuses(replay):
        raise stream.fault("a replay of the status, `stable`", f"the statuses {_statuses(replay)}")


def events_follow_a_turn(target: Target) -> None:
    """A turn is `running`, then its text, then `stable`."""
    target.ready()
    with target.call("subscribeEvents", 200) as stream:
        first, events = len(_log(target)), target.events("subscribeEvents", stream)
        target.say(COUNT, 200)
        seen = _until_user_message(stream, events, first)
        for event in events:
            seen.append(event)
            if _statuses([event]) == ["stable"]:
                break
    if _statuses(seen)[-2:] != ["running", "stable"]:
        raise stream.fault("`running`, then `stable`", f"the statuses {_statuses(seen)}")
    target.settle()
    told = {event.data["id"]: event.data["message"] for event in seen if event.name == "message_update"}
    for message in _log(target)[first:]:
        if told.get(message["id"]) != message["content"]:
            raise stream.fault(f"the text {message['content']!r} before `stable`", repr(told.get(message["id"])))


def busy_is_refused(target: Target) -> None:
    """A message during a turn is refused."""
    if not any(_refuses_during(target, pause) for pause in PAUSES):
        raise Skip("the agent's turn was over before a second message could reach it")


def _refuses_during(target: Target, pause: str) -> bool:
    """False if the turn had ended, which the order of events tells with no clock."""
    target.ready()
    with target.call("subscribeEvents", 200) as stream:
        first, events = len(_log(target)), target.events("subscribeEvents", stream)
        target.say(pause, 200)
        second = target.say(HELLO)
        target.settle()
        logged = [m["id"] for m in _log(target)[first:] if (m["role"], m["content"]) == ("user", HELLO)]
        if second.status == 200:
            _until_user_message(stream, events, first)
            if logged and "stable" in _statuses(_until_user_message(stream, events, logged[0])):
                return False
            raise second.fault("an error, since the status was `running`")
    if second.status != 409 and (target.extended or second.status < 400):
        raise second.fault("status 409" if target.extended else "an error")  # The contract names no status.
    if logged:
        raise second.fault("no trace of a refused message", f"message {logged[0]}")
    return True


def refusal_leaves_no_trace(target: Target) -> None:
    """An invalid message is refused, and leaves the log alone."""
    target.ready()
    before = len(_log(target))
    exchange = target.call("post-message", 400, 422, json={"content": HELLO, "type": HELLO})
    if (after := len(_log(target))) != before:
        raise exchange.fault(f"still {before} messages", after)


def upload_keeps_a_base_name(target: Target) -> None:
    """A folder in a file's name is dropped."""
    exchange = target.call(
        "post-upload", 200, files={"file": ("folder/conform.txt", HELLO, "application/octet-stream")}
    )
    if not (path := exchange.body["filePath"]).endswith("conform.txt") or path.endswith("folder/conform.txt"):
        raise exchange.fault("a path that ends with the base name, conform.txt")


def _log(target: Target) -> Any:
    return target.call("get-messages", 200).body["messages"]


def _statuses(events: list[Event]) -> list[str]:
    return [event.data["status"] for event in events if event.name == "status_change"]


def _until_user_message(stream: Exchange, events: Iterator[Event], least_id: int) -> list[Event]:
    seen = []
    for event in events:
        seen.append(event)
        if event.name == "message_update" and event.data["role"] == "user" and event.data["id"] >= least_id:
            return seen
    raise stream.fault("an event for the user's message", "the end of the stream")


SCENARIOS = (
    Scenario("get-messages", ids_count_up),
    Scenario("get-status", status_tells_the_truth),
    Scenario("subscribeEvents", events_replay),
    Scenario("subscribeEvents", events_follow_a_turn),
    Scenario("post-message", busy_is_refused),
    Scenario("post-message", refusal_leaves_no_trace),
    Scenario("post-upload", upload_keeps_a_base_name, ours=True),
)
