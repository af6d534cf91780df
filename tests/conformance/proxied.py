"""Run checks through a proxy that stands before a server."""

import contextlib
import json
from dataclasses import replace

from moorage.conformance import documents, suite
from moorage.conformance.findings import perform
from moorage.conformance.fuzz import Effort
from moorage.conformance.recording.proxy import Reply, proxy
from moorage.conformance.target import Target, Terms


def untouched(request, forward):
    return forward(request)


def answer(status, body, content_type="application/json"):
    return Reply(status, {"content-type": content_type}, iter([json.dumps(body).encode()]))


def on(path, handle):
    return lambda request, forward: (handle if request.path == path else untouched)(request, forward)


def each_part(path, change):
    """`change` takes a whole body or one event, and gives what is sent in its place."""

    def handle(request, forward):
        reply = forward(request)
        return replace(reply, parts=map(change, reply.parts))

    return on(path, handle)


def swapped(path, old, new):
    return each_part(path, lambda part: part.replace(old, new))


def unmarked(handle):
    """The server then claims none of our additions, as another's would not."""

    def disguised(request, forward):
        return answer(200, {"openapi": "3.1.0"}) if request.path == "/openapi.json" else handle(request, forward)

    return disguised


def run(server, handle, *names, unsafe=True, examples=0, turns=10):
    """The results of the checks that have one of the names in theirs, or of all."""
    with contextlib.ExitStack() as stack:
        terms = Terms(server.key, unsafe, patience=60)
        targets = {
            api: Target(api, stack.enter_context(proxy(url, handle)), documents.load(api), terms)
            for api, url in server.urls().items()
        }
        checks = suite.checks(targets, Effort(1, examples, turns))
        return [perform(check) for check in checks if not names or any(name in check.name for name in names)]


def faults(results):
    return [
        f"{result.check.name}: expected {fault.expected}, came {fault.came}: {fault.curl}"
        for result in results
        for fault in result.faults
    ]
