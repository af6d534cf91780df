"""Markdown as HTML that a page can show."""

import asyncio
import contextlib
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process

import orjson

from moorage.generated import agentapi as api
from moorage.handlers.call import Call
from moorage.handlers.problems import Problem

_MOST_CHARACTERS = 400_000
_LONGEST_ANSWER = 64 << 20
_COMMAND = (sys.executable, "-Pm", "moorage.web.markdown")


class _Renderer:
    """A process, since the parser is pure Python, and on a thread would still hold up the event loop.

    The first request starts it, and it ends with its input, so with the server.
    """

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._process: Process | None = None

    async def render(self, texts: list[str]) -> list[str]:
        async with self._turn:
            process, self._process = self._process, None
            if not (process and process.stdin) or process.stdin.is_closing():
                process = await asyncio.create_subprocess_exec(
                    *_COMMAND, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, limit=_LONGEST_ANSWER, start_new_session=True
                )
            assert process.stdin and process.stdout
            try:
                process.stdin.write(orjson.dumps(texts) + b"\n")
                answer = await process.stdout.readuntil()
                self._process = process
                return list(orjson.loads(answer))
            except (asyncio.IncompleteReadError, ConnectionError) as error:
                raise Problem(503, "The markdown renderer has stopped. Try again.") from error
            finally:
                if not self._process:  # After a hang-up, its answer would reach the next caller.
                    with contextlib.suppress(ProcessLookupError):
                        process.kill()


_renderer = _Renderer()


async def render_markdown(call: Call[api.MarkdownTexts]) -> api.RenderedMarkdown:
    texts = call.body.get("texts", [])
    if sum(map(len, texts)) > _MOST_CHARACTERS:
        raise Problem(413, f"The texts are limited to {_MOST_CHARACTERS:,} characters in all.")
    return {"html": await _renderer.render(texts)}
