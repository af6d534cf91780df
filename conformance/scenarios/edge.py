"""What both APIs do before an agent is involved: the key, and bodies that cannot be read."""

import contextlib

from moorage.conformance.findings import Skip
from moorage.conformance.harmless import BROKEN, HELLO
from moorage.conformance.scenarios import Scenario
from moorage.conformance.target import OURS_ONLY, Target

_PROMPTS = {"agentapi": "post-message", "chat": "createChatCompletion"}
_READS = {"agentapi": "get-status", "chat": "listModels"}
_BODIES = {
    "agentapi": b'{"type": "user", "content": %b}',
    "chat": b'{"messages": [{"role": "user", "content": %b}]}',
}
_JSON = {"Content-Type": "application/json"}
_PAST_THE_DEFAULTS = (32 << 20) + 1


def key_is_needed(target: Target) -> None:
    """No key, a wrong one or part of the right one gets 401, on every operation."""
    if not (key := target.terms.key):
        raise Skip("no --api-key was given")
    if not (keyed := [operation for operation in target.operations.values() if operation.keyed]):
        raise Skip(OURS_ONLY)
    for operation in keyed:
        for offered in (None, "Bearer wrong", f"Bearer {key}x", f"Bearer {key[:-1]}".strip()):
            request = target.prepare(operation.id, {"Authorization": offered})
            with contextlib.suppress(Skip), target.send(operation, request) as exchange:
                # Part of the key must not reach the report either.
                if offered and offered != "Bearer wrong":
                    request.headers["Authorization"] = "Bearer (the key, a character longer or shorter)"
                target.judged(operation.id, exchange, 401)


def broken_json_is_refused(target: Target) -> None:
    """A body that is empty, cut off, not UTF-8 or nested without end is refused."""
    for body in BROKEN:
        target.call(_PROMPTS[target.api], 400, 422, headers=_JSON, data=body)


def broken_text_is_refused(target: Target) -> None:
    """Bad UTF-8 or a lone surrogate in a prompt is refused."""
    for text in (b'"Hello \xff"', b'"Hello \\ud800"'):
        target.call(_PROMPTS[target.api], 400, 422, headers=_JSON, data=_BODIES[target.api] % text)


def wrong_type_is_refused(target: Target) -> None:
    """A body sent as text/plain, as a foreign page could, is refused."""
    body = _BODIES[target.api] % f'"{HELLO}"'.encode()
    target.call(_PROMPTS[target.api], 400, 415, headers={"Content-Type": "text/plain"}, data=body)


def broken_form_is_refused(target: Target) -> None:
    """Broken multipart is refused."""
    target.call("post-upload", 400, 422, headers={"Content-Type": "multipart/form-data; boundary=b"}, data=b"--b\r\nx")


def oversized_is_413(target: Target) -> None:
    """A body past the limit gets 413."""
    if target.call(_PROMPTS[target.api], 413, 400, headers=_JSON, data=b" " * _PAST_THE_DEFAULTS).status == 400:
        raise Skip("the server's limit seems to be above 32 MiB")


def oversized_is_not_read(target: Target) -> None:
    """A body that is announced as too large gets 413 before it is sent."""
    id = _PROMPTS[target.api]
    request = target.prepare(id, _JSON)
    request.headers["Content-Length"] = str(1 << 40)
    target.judged(id, target.send(target.operation(id), request), 413)


def unknown_route_is_404(target: Target) -> None:
    """An unknown path gets 404, in the API's own error shape."""
    operation = target.operation(_READS[target.api])
    request = target.prepare(operation.id)
    request.url = f"{request.url}-unknown"
    exchange = target.send(operation, request)
    # The chat document has the shape only under other statuses.
    if exchange.status != 404 or target.judge.answer(operation, 401, exchange.headers, bytes(exchange.content)):
        raise exchange.fault("status 404, with an error that fits the spec")


def scenarios(api: str) -> tuple[Scenario, ...]:
    return (
        Scenario(_READS[api], key_is_needed),
        Scenario(_READS[api], unknown_route_is_404, ours=True),
        Scenario(_PROMPTS[api], broken_json_is_refused),
        Scenario(_PROMPTS[api], broken_text_is_refused, ours=True),
        Scenario(_PROMPTS[api], wrong_type_is_refused, ours=True),
        Scenario(_PROMPTS[api], oversized_is_413, ours=api != "chat"),
        Scenario(_PROMPTS[api], oversized_is_not_read, ours=True),
        Scenario("post-upload", broken_form_is_refused),
    )
