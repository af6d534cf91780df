"""What the clients do for each fixture."""

from collections.abc import Callable
from dataclasses import dataclass

from moorage.conformance.harmless import COUNT, HELLO
from moorage.conformance.recording.clients import Clients
from moorage.conformance.replay import Needs

_CHAT, _PATH = "createChatCompletion", "/v1/chat/completions"
_JSON = ("-H", "Content-Type: application/json")
_FOREIGN = ("-H", "Origin: https://foreign.invalid")


@dataclass(frozen=True, slots=True)
class Session:
    api: str
    operation: str
    name: str
    needs: Needs
    act: Callable[[Clients], object]


def _watch(path: str, prompt: str, *awaited: str) -> Callable[[Clients], None]:
    def act(clients: Clients) -> None:
        with clients.watching(path, *awaited):
            clients.turn(prompt)

    return act


def _approve(clients: Clients) -> None:
    with clients.watching("/activity", "question", "answered", "end"):
        clients.turn("ask")
        clients.decide("allow")


def _during_a_turn(prompt: str, act: Callable[[Clients], object]) -> Callable[[Clients], None]:
    def during(clients: Clients) -> None:
        clients.say(prompt)
        act(clients)
        clients.curl("/interrupt", "-X", "POST")

    return during


def _delete(clients: Clients) -> None:
    clients.curl(f"/conversations/{clients.name}", "-X", "DELETE", name="")
    clients.curl("/messages")


def _models(clients: Clients) -> None:
    with clients.sdk() as client:
        client.models.list()


def _chat_refusals(*flags: str, keyed: bool, paths: tuple[str, ...] = ()) -> Callable[[Clients], None]:
    def act(clients: Clients) -> None:
        for path in ("/v1/models", *paths):
            clients.curl(path, *flags, api="chat", keyed=keyed)
        body = f'{{"messages": [{{"role": "user", "content": "{HELLO}"}}]}}'
        clients.curl(_PATH, *flags, *_JSON, "-d", body, api="chat", keyed=keyed)

    return act


def _get(path: str, api: str = "agentapi") -> Callable[[Clients], object]:
    return lambda clients: clients.curl(path, api=api, name="")


_SERVICE = {"getOpenapi": "/openapi.json", "getLegacyOpenapi": "/openapi-3.0.json", "getHealth": "/healthz"}
_UPLOAD = ("-F", f"file={HELLO};filename=hello.txt;type=application/octet-stream")
_AGENTAPI: list[tuple[str, str, Needs, Callable[[Clients], object]]] = [
    ("get-status", "status", "contract", lambda c: c.curl("/status")),
    ("get-status", "no key", "moorage", lambda c: c.curl("/status", keyed=False)),
    ("get-status", "foreign origin", "demo", lambda c: c.curl("/status", *_FOREIGN)),
    ("get-messages", "messages", "contract", lambda c: c.curl("/messages")),
    ("get-messages", "unknown name", "moorage", lambda c: c.curl("/messages", name=f"{c.name}-unknown")),
    ("post-message", "raw keys", "contract", lambda c: c.post("/message", {"content": " \x7f", "type": "raw"})),
    ("post-message", "missing field", "contract", lambda c: c.post("/message", {"content": HELLO})),
    ("post-message", "broken JSON", "contract", lambda c: c.curl("/message", *_JSON, "-d", '{"model": ')),
    ("post-message", "form for JSON", "moorage", lambda c: c.curl("/message", "-d", "{}")),
    ("post-message", "busy", "demo", _during_a_turn("wait 600", lambda c: c.say(HELLO))),
    ("post-message", "too large", "scripted", lambda c: c.say("x" * 1024)),
    ("post-message", "no room", "scripted", _during_a_turn("stall 600", lambda c: c.say(HELLO, f"{c.name}-2"))),
    ("post-message", "not ready", "locked", lambda c: c.say(HELLO)),
    ("subscribeEvents", "turn", "contract", _watch("/events", HELLO, "message_update", "status_change")),
    ("subscribeEvents", "crash", "demo", _watch("/events", "crash", "agent_error")),
    ("post-upload", "upload", "contract", lambda c: c.curl("/upload", *_UPLOAD, name="")),
    ("interruptTurn", "interrupt", "demo", _during_a_turn("wait 600", lambda c: None)),
    ("listApprovals", "no approvals", "moorage", lambda c: c.curl("/approvals")),
    ("decideApproval", "approval", "demo", _approve),
    ("listConversations", "conversations", "moorage", _get("/conversations")),
    ("deleteConversation", "delete", "demo", _delete),
    ("subscribeActivity", "deltas", "demo", _watch("/activity", COUNT, "message", "text", "view", "status", "end")),
    ("subscribeActivity", "failure", "demo", _watch("/activity", "fail", "note", "failure", "end")),
    ("subscribeActivity", "tools", "scripted", _watch("/activity", "think Hm; tool ls; usage 3 4; say Done.", "end")),
    ("subscribeScreen", "screen", "demo", _watch("/internal/screen", HELLO, "screen")),
    ("subscribeTerminal", "frames", "demo", _watch("/terminal", HELLO, "frame")),
    ("renderMarkdown", "markdown", "moorage", lambda c: c.post("/markdown", {"texts": ["*a* <script>"]}, "")),
    ("getMetrics", "metrics", "moorage", _get("/metrics")),
    *((id, path.strip("/").removesuffix(".json"), "moorage", _get(path)) for id, path in _SERVICE.items()),
]
_USAGE = {"include_usage": True}
_CHATS: list[tuple[str, str, Needs, Callable[[Clients], object]]] = [
    ("listModels", "models", "contract", _models),
    ("listModels", "no key", "contract", _chat_refusals(keyed=False)),
    ("listModels", "foreign origin", "demo", _chat_refusals(*_FOREIGN, keyed=True, paths=tuple(_SERVICE.values()))),
    (_CHAT, "plain", "contract", lambda c: c.complete(HELLO)),
    (_CHAT, "streamed", "contract", lambda c: c.complete(HELLO, stream=True, stream_options=_USAGE)),
    (_CHAT, "out of bounds", "contract", lambda c: c.complete(HELLO, temperature=3)),
    (_CHAT, "busy", "demo", _during_a_turn("wait 600", lambda c: c.complete(HELLO, name=c.name))),
    (_CHAT, "failed", "demo", lambda c: c.complete("fail")),
    (_CHAT, "failed in a stream", "demo", lambda c: c.complete("fail", stream=True)),
    (_CHAT, "thought and usage", "scripted", lambda c: c.complete("think Hm; usage 3 4; say Done.")),
    (_CHAT, "too large", "scripted", lambda c: c.complete("x" * 1024)),
    (_CHAT, "no room", "scripted", _during_a_turn("stall 600", lambda c: c.complete(HELLO))),
    (_CHAT, "not ready", "locked", lambda c: c.complete(HELLO)),
    ("getOpenapi", "openapi", "contract", _get("/openapi.json", "chat")),
    ("getLegacyOpenapi", "openapi-3.0", "moorage", _get("/openapi-3.0.json", "chat")),
    ("getHealth", "healthz", "moorage", _get("/healthz", "chat")),
]
SESSIONS = [*(Session("agentapi", *row) for row in _AGENTAPI), *(Session("chat", *row) for row in _CHATS)]
