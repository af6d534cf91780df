"""Real clients: curl, and for chat the openai SDK."""

import contextlib
import json
import subprocess
from collections.abc import Iterator, Mapping
from typing import Any

import openai

from moorage.conformance.harmless import HELLO
from moorage.conformance.wire import parsed


class Clients:
    def __init__(self, urls: Mapping[str, str], key: str, name: str) -> None:
        self._urls, self._key, self.name = urls, key, name
        self.placeholders = {key: "<key>", name: "<conversation>"}
        self.used: set[str] = set()

    def curl(self, path: str, *flags: str, api: str = "agentapi", keyed: bool = True, name: str | None = None) -> Any:
        command = self._command(api, path, flags, keyed, self.name if name is None else name)
        return parsed(subprocess.run(command, capture_output=True, text=True, check=True).stdout)

    def post(self, path: str, body: Any, name: str | None = None) -> None:
        self.curl(path, "-H", "Content-Type: application/json", "-d", json.dumps(body), name=name)

    def say(self, text: str, name: str | None = None) -> None:
        self.post("/message", {"content": text, "type": "user"}, name)

    def turn(self, text: str) -> None:
        self.say(text)
        while self.curl("/status")["status"] != "stable":
            pass

    def decide(self, decision: str) -> None:
        id = self.curl("/approvals")["approvals"][0]["id"]
        self.placeholders[id] = "<approval>"
        self.post(f"/approvals/{id}", {"decision": decision})

    @contextlib.contextmanager
    def watching(self, path: str, *awaited: str) -> Iterator[None]:
        """Subscribe, and after the block read on until each awaited type of event has come."""
        command = self._command("agentapi", path, ("--no-buffer",), True, self.name)
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            assert process.stdout
            names = (line[7:].strip() for line in process.stdout if line.startswith("event: "))
            try:
                seen = {next(names)}
                yield
                while not seen.issuperset(awaited):
                    seen.add(next(names))
            finally:
                process.terminate()

    @contextlib.contextmanager
    def sdk(self) -> Iterator[openai.OpenAI]:
        """A refusal is there to be recorded, so it is not raised."""
        self.used.add(f"openai {openai.__version__}")
        with (
            openai.OpenAI(base_url=f"{self._urls['chat']}/v1", api_key=self._key, max_retries=0) as client,
            contextlib.suppress(openai.APIError),
        ):
            yield client

    def complete(self, text: str, *, name: str | None = None, **options: Any) -> None:
        with self.sdk() as client:
            answer = client.chat.completions.create(
                model=HELLO,
                messages=[{"role": "user", "content": text}],
                extra_headers={"X-Conversation-Id": name} if name else {},
                **options,
            )
            if options.get("stream"):
                list(answer)

    def _command(self, api: str, path: str, flags: tuple[str, ...], keyed: bool, name: str) -> list[str]:
        self.used.add("curl")
        key = ("-H", f"Authorization: Bearer {self._key}") if keyed else ()
        named = ("-H", f"X-Conversation-Id: {name}") if name and api == "agentapi" else ()
        return ["curl", "-q", "-sS", "--noproxy", "*", "--max-time", "60", *key, *named, *flags, self._urls[api] + path]
