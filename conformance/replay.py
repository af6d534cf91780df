"""Recorded exchanges, sent again. An agent's words may differ; the status, the shape and the events may not."""

import contextlib
import functools
import json
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from moorage.conformance.documents import Json
from moorage.conformance.findings import Check, Skip
from moorage.conformance.target import NAME, OURS_ONLY, Target
from moorage.conformance.wire import Exchange

FOLDER = Path(__file__).with_name("fixtures")
Needs = Literal["contract", "moorage", "demo", "scripted", "locked"]
"""Any server; one with our additions; ours on the demo; ours on the tests' ACP agent; the same, not logged in."""


def fixtures() -> list[Json]:
    return [json.loads(path.read_bytes()) for path in sorted(FOLDER.glob("*.json"))]


def checks(
    targets: Mapping[str, Target], needs: Collection[Needs] = ("contract", "moorage", "demo")
) -> Iterator[Check]:
    for fixture in fixtures():
        target = targets.get(fixture["api"])
        if target and fixture["needs"] in needs and (operation := target.known.get(fixture["operation"])):
            run = functools.partial(_replay, fixture, targets)
            yield Check(target.api, operation.label, "fixture", fixture["name"], run)


def body(request: Json) -> bytes:
    return json.dumps(request["json"]).encode() if "json" in request else str(request.get("text", "")).encode()


def _replay(fixture: Json, targets: Mapping[str, Target]) -> None:
    steps, needs, home = fixture["exchanges"], fixture["needs"], targets[fixture["api"]]
    if needs != "contract" and not home.extended:
        raise Skip(OURS_ONLY)
    if missing := {step["api"] for step in steps} - targets.keys():
        raise Skip(f"needs --{missing.pop()} too")
    if needs == "demo" and not any(target.demo for target in targets.values()):
        raise Skip("needs moorage's demo agent")
    for step in steps:
        _admit(targets[step["api"]], step)
    names = {"<key>": home.terms.key or "", "<conversation>": home.conversation}
    if any(step["api"] == "agentapi" for step in steps) and needs != "locked":
        # What may leave its conversation busy or dead gets one of its own.
        agent = targets["agentapi"] if needs in ("contract", "moorage") else targets["agentapi"].elsewhere()
        agent.ready()
        names["<conversation>"] = agent.conversation
    with contextlib.ExitStack() as stack:
        endless = []
        for step in steps:
            target = targets[step["api"]]
            exchange = stack.enter_context(_send(target, step, names))
            if exchange.streams and step["request"]["method"] == "GET":
                endless.append((target, step, exchange))
            else:
                _compare(target, step, exchange, names)
        for target, step, exchange in endless:
            _await_events(target, step, exchange)


def _admit(target: Target, step: Json) -> None:
    """Skip a fixture before its first step if any step cannot be taken."""
    operation, request = target.operation(step["operation"]), step["request"]
    target.admit(operation, body(request))
    if step["response"]["status"] == 401 and not target.terms.key:
        raise Skip("no --api-key was given")
    path = operation.path.replace("{id}", "id")
    if request["valid"] != (target.judge.request(operation, path, request["headers"], body(request)) is None):
        raise Skip("the spec in use judges a recorded request otherwise than moorage's own")


def _send(target: Target, step: Json, names: Mapping[str, str]) -> Exchange:
    def real(text: str) -> str:
        return functools.reduce(lambda text, name: text.replace(name, names[name]), names, text)

    id, request, recorded = step["operation"], step["request"], step["response"]
    headers: dict[str, str | None] = {name: real(value) for name, value in request["headers"].items()}
    if "Authorization" not in headers or not target.terms.key:
        headers["Authorization"] = None
    if NAME not in headers or NAME.lower() not in target.operation(id).headers:
        headers[NAME] = None
    if id == "get-status" and recorded["status"] == 200:
        target.settle(headers)  # It stands for the polls that led up to it.
    statuses = [recorded["status"]]
    if recorded["status"] in (400, 422) and not target.extended and "default" in target.operation(id).statuses:
        statuses = [400, 422]  # That contract names no status for a bad body.
    item = real(request["path"].rpartition("/")[2])
    return target.call(id, *statuses, headers=headers, item=item, data=body(request))


def _compare(target: Target, step: Json, exchange: Exchange, names: dict[str, str]) -> None:
    recorded = step["response"]
    if exchange.media_type != (media_type := recorded["headers"]["content-type"].partition(";")[0]):
        raise exchange.fault(f"{media_type}, as recorded")
    came = [event.data for event in target.events(step["operation"], exchange)] if exchange.streams else exchange.body
    if target.demo:  # Optional fields and headers depend on the server and its agent.
        then = [event["data"] for event in recorded["events"]] if exchange.streams else recorded.get("json")
        lost = (_fields(then) - _fields(came)) | {name for name in recorded["headers"] if name not in exchange.headers}
        if lost:
            raise exchange.fault(f"{', '.join(sorted(lost))}, as recorded")
    if step["operation"] == "listApprovals" and exchange.body["approvals"]:
        names["<approval>"] = exchange.body["approvals"][0]["id"]


def _await_events(target: Target, step: Json, exchange: Exchange) -> None:
    awaited = {event["event"] for event in step["response"]["events"]}
    for event in target.events(step["operation"], exchange):
        if not (awaited := awaited - {event.name}):
            return
    raise exchange.fault(f"the events {', '.join(sorted(awaited))}, as recorded", "the end of the stream")


def _fields(value: Any, path: str = "$") -> set[str]:
    if isinstance(value, dict):
        return {field for key, each in value.items() for field in (f"{path}.{key}", *_fields(each, f"{path}.{key}"))}
    return {field for each in value for field in _fields(each, f"{path}[]")} if isinstance(value, list) else set()
