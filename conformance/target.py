"""One API of the server under test. Every request passes here, and so past the rules of harmlessness."""

import copy
import secrets
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

import requests

from moorage.conformance import documents
from moorage.conformance.curl import body_of
from moorage.conformance.documents import Json, Operation
from moorage.conformance.findings import CannotStart, Fault, Skip, Unreachable
from moorage.conformance.harmless import HELLO, Rules, why_not_type
from moorage.conformance.judge import Judge
from moorage.conformance.wire import Event, Exchange

NAME = "X-Conversation-Id"
OURS_ONLY = "a moorage addition, which this server does not claim"


@dataclass(frozen=True, slots=True)
class Terms:
    key: str | None = None
    unsafe: bool = False
    patience: float = 120


class Target:
    def __init__(self, api: str, url: str, document: Json, terms: Terms, *, own: bool = False) -> None:
        """Our own demo is held to the whole document. Any other server says in its own whether it is."""
        self.api, self.url, self.terms = api, url.rstrip("/"), terms
        self.conversation = _new_name()
        self.known = documents.operations(document)
        self.rules = Rules(document)
        self._stuck: set[object] = set()
        """Conversations that are not worth waiting for again."""
        self.extended = own or documents.claims_additions(self._peek("getOpenapi"))
        view = document if self.extended else documents.contract(document)
        self.document = view if terms.key else documents.keyless(view)
        self.operations = documents.operations(self.document)
        self.judge = Judge(self.document)
        # This first request that needs the key also shows a wrong one, before any check is failed for it.
        greeting = self._peek("get-messages" if api == "agentapi" else "listModels")
        self.demo = own or (self.extended and "moorage's demo agent" in str(greeting)[:200])

    @property
    def credentials(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.terms.key}"} if self.terms.key else {}

    def elsewhere(self) -> "Target":
        """The same server, in a new conversation."""
        other = copy.copy(self)
        other.conversation = _new_name()
        return other

    def operation(self, id: str) -> Operation:
        if id not in self.operations:
            raise Skip(OURS_ONLY if id in self.known else f"the spec in use has no {id}")
        return self.operations[id]

    def admit(self, operation: Operation, body: bytes = b"", method: str | None = None) -> None:
        """Skip what could do harm."""
        if not self.terms.unsafe and (why := self.rules.objection(operation, method or operation.method, body)):
            raise Skip(why)

    def send(self, operation: Operation, request: requests.PreparedRequest) -> Exchange:
        self.admit(operation, body_of(request), request.method)
        types_blindly = operation.id == "post-message" and not (self.extended or self.terms.unsafe)
        if types_blindly and (why := why_not_type(self.call("get-messages", 200).body["messages"])):
            raise Skip(why)
        return Exchange(request, self.terms.key, self.terms.patience)

    def prepare(
        self, id: str, headers: Mapping[str, str | None] = {}, *, item: str = "none", **body: Any
    ) -> requests.PreparedRequest:
        """With the key, and in this run's own conversation where there can be several. A header of None is left out."""
        operation = self.operation(id)
        named = {NAME: self.conversation} if NAME.lower() in operation.headers else {}
        sent = {name: value for name, value in {**self.credentials, **named, **headers}.items() if value is not None}
        url = self.url + operation.path.replace("{id}", quote(item, safe=""))
        return requests.Request(operation.method, url, sent, **body).prepare()

    def call(self, id: str, *statuses: int, headers: Mapping[str, str | None] = {}, **body: Any) -> Exchange:
        """The answer, once it has one of the statuses, if any are given, and fits the document."""
        return self.judged(id, self.send(self.operation(id), self.prepare(id, headers, **body)), *statuses)

    def judged(self, id: str, exchange: Exchange, *statuses: int) -> Exchange:
        if statuses and exchange.status not in statuses:
            exchange.close()
            raise exchange.fault(f"status {' or '.join(map(str, statuses))}")
        if not exchange.streams and (
            wrong := self.judge.answer(self.operation(id), exchange.status, exchange.headers, bytes(exchange.content))
        ):
            raise exchange.fault(f"an answer that fits the spec ({wrong})")
        return exchange

    def events(self, id: str, exchange: Exchange) -> Iterator[Event]:
        if not exchange.streams:
            raise exchange.fault("an event stream")
        for event in exchange.events():
            if wrong := self.judge.event(self.operation(id), event):
                raise exchange.fault(f"an event that fits the spec ({wrong})", event)
            yield event

    def say(self, text: str, *statuses: int) -> Exchange:
        return self.call("post-message", *statuses, json={"content": text, "type": "user"})

    def settle(self, headers: Mapping[str, str | None] = {}) -> bool:
        """Wait until the agent is `stable`. False if the conversation has not begun."""
        deadline, pause = time.monotonic() + self.terms.patience, 0.005
        while (exchange := self.call("get-status", 200, 404, headers=headers)).status == 200:
            if exchange.body["status"] == "stable":
                return True
            if (name := exchange.request.headers.get(NAME)) in self._stuck:
                raise Skip("an earlier turn never ended")
            if time.monotonic() > deadline:
                self._stuck.add(name)
                raise exchange.fault(f"`stable` within {self.terms.patience:g} s (see --timeout)")
            time.sleep(pause := min(pause * 1.5, 0.1))
        return False

    def ready(self) -> None:
        """See that this run's conversation exists, and is idle."""
        if not self.settle():
            self.say(HELLO, 200)
            self.settle()

    def _peek(self, id: str) -> Any:
        if not (operation := self.known.get(id)):
            return None
        request = requests.Request("GET", self.url + operation.path, self.credentials).prepare()
        try:
            exchange = self.send(operation, request)
        except Fault as fault:
            raise Unreachable(f"{request.url} gives no HTTP answer: {fault.came}") from fault
        with exchange:
            if exchange.status == 401 and operation.keyed:
                raise CannotStart(f"{request.url} answers 401. Give its key with --api-key or --api-key-env.")
            return exchange.body


def _new_name() -> str:
    return f"conform-{secrets.token_hex(4)}"
