"""Schemathesis makes up the requests and judges the answers, with all its checks.

We send them ourselves, to make each harmless first, to wait for an idle agent, and to leave an endless stream early.
"""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import requests
import schemathesis
from schemathesis.core.failures import FailureGroup
from schemathesis.openapi.checks import IgnoredAuth, RejectedPositiveData

from moorage.conformance import cases, harmless, refusals
from moorage.conformance.curl import body_of, curl
from moorage.conformance.documents import Operation
from moorage.conformance.findings import Check, Fault, Skip
from moorage.conformance.target import NAME, Target
from moorage.conformance.wire import VERIFY, Exchange

MOST_FAULTS = 10
_LONGEST_NAME = 256
_CONFIG = {
    "generation": {"with-security-parameters": False},  # `ignored_auth` tries each request with no key and a wrong one.
    "max-stream-events": 1,
    # By default these two also pass a 5xx, a 409 and more. refusals.py has our narrower exceptions.
    "checks": {
        "positive_data_acceptance": {"expected-statuses": ["2xx"]},
        "negative_data_rejection": {"expected-statuses": ["400", "404", "405", "413", "415", "422"]},
    },
}


@dataclass(frozen=True, slots=True)
class Effort:
    seed: int
    examples: int = 20
    turns: int = 10
    """How many valid prompts an agent gets without --unsafe, since each may cost money."""


class Fuzzer:
    def __init__(self, target: Target, effort: Effort) -> None:
        self._target, self._effort = target, effort

    def checks(self) -> Iterator[Check]:
        for id, operation in self._target.known.items():
            yield Check(self._target.api, operation.label, "fuzz", "Made-up requests", functools.partial(self._run, id))

    @functools.cached_property
    def _schema(self) -> schemathesis.BaseSchema:
        config = schemathesis.Config.from_dict(_CONFIG | {"base-url": self._target.url})
        return schemathesis.openapi.from_dict(self._target.document, config=config)

    def _run(self, id: str) -> Iterator[Fault | Skip]:
        target, effort = self._target, self._effort
        operation = target.operation(id)
        rationed = id in harmless.PROMPTING and not target.terms.unsafe
        target.admit(operation)
        if id == "post-message" or (target.api == "agentapi" and NAME.lower() in operation.headers):
            target.ready()
        sent, named = set[object](), set[str]()
        turns = faults = 0
        for case in cases.generate(self._schema[operation.path][operation.method], effort.seed, effort.examples):
            if rationed:
                if harmless.is_raw(case.body):
                    yield Skip(harmless.RAW)
                if (tamed := target.rules.tame(case.body)) != case.body:
                    case.body = tamed
                if turns >= effort.turns and case.meta and case.meta.generation.mode.is_positive:
                    yield Skip(f"more than {effort.turns} turns of an agent need --turns or --unsafe")
                    continue
            headers = self._headers(operation, case)
            request = _prepare(case, headers)
            if (fingerprint := (request.method, request.url, *request.headers.items(), body_of(request))) in sent:
                continue
            sent.add(fingerprint)
            try:
                exchange = self._send(operation, request)
            except Skip as skip:
                yield skip
                continue
            turns += exchange.status == 200
            for title, fault in self._validate(operation, case, headers, exchange):
                faults += 1
                if title not in named:
                    named.add(title)
                    yield fault
            if faults >= MOST_FAULTS:
                return
            if id == "post-message" and exchange.status == 200:
                self._await_idle(exchange)

    def _headers(self, operation: Operation, case: schemathesis.Case[Any]) -> dict[str, str]:
        """A made-up name could be that of somebody's conversation, and no name is that of the default one."""
        target = self._target
        if target.terms.unsafe or operation.id not in harmless.PROMPTING or NAME.lower() not in operation.headers:
            return target.credentials
        name = case.headers.get(NAME)
        # A chat with no name gets an agent of its own, and on AgentAPI a name that is too long is the case's point.
        as_it_is = name is None if target.api == "chat" else len(str(name)) > _LONGEST_NAME
        return target.credentials | ({} if as_it_is else {NAME: target.conversation})

    def _await_idle(self, message: Exchange) -> None:
        try:
            self._target.settle({NAME: str(message.request.headers.get(NAME, "")) or None})
        except Fault as fault:
            raise message.fault(f"after this message, {fault.expected}", fault.came) from fault

    def _send(self, operation: Operation, request: requests.PreparedRequest) -> Exchange:
        with self._target.send(operation, request) as exchange:
            for _ in exchange.events() if exchange.streams else ():
                if operation.method == "GET":
                    break  # It is endless. The fixtures wait for each type of event.
        return exchange

    def _validate(
        self, operation: Operation, case: schemathesis.Case[Any], headers: dict[str, str], exchange: Exchange
    ) -> Iterator[tuple[str, Fault]]:
        target, request = self._target, exchange.request
        fields = {name: [value] for name, value in exchange.headers.items()}
        response = schemathesis.Response(exchange.status, fields, bytes(exchange.content), request, 0, True)
        # The checks that send a request again do it through a session of their own.
        resending = {"headers": headers, "timeout": target.terms.patience, "verify": VERIFY, "allow_redirects": False}
        try:
            case.validate_response(
                response, headers=headers, transport_kwargs=resending | {"proxies": {"http": "", "https": ""}}
            )
        except requests.RequestException as error:
            yield "resent", exchange.fault("an answer to this without its key or Content-Type", error)
        except FailureGroup as group:
            for failure in sorted(group.exceptions, key=lambda failure: failure.title):
                if isinstance(failure, RejectedPositiveData) and refusals.is_rightful(
                    target, operation, case.body, exchange
                ):
                    continue
                detail = " ".join(failure.message.partition("\n\nSchema")[0].partition("\nHint")[0].split())
                fault = exchange.fault(f'no "{failure.title}"' + (f" ({detail[:300]})" if detail else ""))
                if isinstance(failure, IgnoredAuth):
                    fault.curl = _without_key(request, wrong="invalid" in failure.title)
                yield failure.title, fault


def _prepare(case: schemathesis.Case[Any], headers: dict[str, str]) -> requests.PreparedRequest:
    request = requests.Request(**case.as_transport_kwargs(headers=headers)).prepare()
    for name in ("User-Agent", "Accept", "Accept-Encoding", "Connection", "X-Schemathesis-TestCaseId"):
        request.headers.pop(name, None)  # They would only lengthen the curl line.
    return request


def _without_key(request: requests.PreparedRequest, *, wrong: bool) -> str:
    keyless = request.copy()
    del keyless.headers["Authorization"]
    keyless.headers.update({"Authorization": "Bearer wrong"} if wrong else {})
    return curl(keyless, None)
