"""What the server adds to an ACP turn, and many conversations at once: `python -m benchmarks.acp`."""

import argparse
import asyncio
import contextlib
import statistics
import tempfile
import time
from pathlib import Path

import acp
import httptools
import orjson
import psutil
import uvloop

from tests.acp import SCRIPTED
from tests.serving import serving


class Caller:
    """One connection to the chat API. A library's client would take longer over a request than the server does."""

    def __init__(self, reader, writer, name):
        self._reader, self._writer, self._name = reader, writer, name

    async def turn(self, text, stream=True):
        body = orjson.dumps({"messages": [{"role": "user", "content": text}], "stream": stream})
        head = "POST /v1/chat/completions HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n"
        self._writer.write(
            f"{head}x-conversation-id: {self._name}\r\ncontent-length: {len(body)}\r\n\r\n".encode() + body
        )
        self._body, self._complete = [], False
        parser = httptools.HttpResponseParser(self)
        while not self._complete:
            if not (data := await self._reader.read(1 << 20)):
                raise ConnectionError("the server hung up")
            parser.feed_data(data)
        body = b"".join(self._body)
        if parser.get_status_code() != 200 or b'{"error"' in body:
            raise ConnectionError(body[-300:].decode())
        if not stream:
            return orjson.loads(body)["choices"][0]["message"]["content"]
        chunks = (orjson.loads(line[6:]) for line in body.split(b"\n") if line.startswith(b"data: {"))
        return "".join(chunk["choices"][0]["delta"].get("content", "") for chunk in chunks)

    def on_body(self, body):
        self._body.append(body)

    def on_message_complete(self):
        self._complete = True


@contextlib.asynccontextmanager
async def calling(server, name):
    reader, writer = await asyncio.open_connection(server.chat.base_url.host, server.chat.base_url.port)
    with contextlib.closing(writer):
        yield Caller(reader, writer, name)


class Direct:
    """A client as the SDK's own guide builds one."""

    async def session_update(self, session_id, update, **_):
        self._said.append(update.content.text)

    async def turn(self, text):
        self._said = []
        await self.agent.prompt(session_id=self.session, prompt=[acp.schema.TextContentBlock(text=text)])
        return "".join(self._said)


@contextlib.asynccontextmanager
async def direct():
    client = Direct()
    async with acp.spawn_agent_process(client, *SCRIPTED) as (client.agent, _):
        await client.agent.initialize(protocol_version=acp.PROTOCOL_VERSION)
        client.session = (await client.agent.new_session(cwd="/")).session_id
        yield client


def words(count, word):
    return "".join(f"{word}{index} " for index in range(count))


async def added_time(turns, folder):
    print(
        "| chunks | way | median, ms | 95th percentile, ms | added to the median, ms |\n| --- | --- | --- | --- | --- |"
    )
    flags = "--acp", "--max-idle-runtimes", 0
    with serving(*flags, "--", *SCRIPTED) as plain, serving(*flags, "--db", folder / "db", "--", *SCRIPTED) as stored:
        async with direct() as client, calling(plain, "default") as caller, calling(stored, "default") as keeper:
            ways = {
                "direct ACP client": client.turn,
                "chat API": lambda text: caller.turn(text, stream=False),
                "chat API, streamed": caller.turn,
                "chat API, streamed, with `--db`": keeper.turn,
            }
            for chunks in (1, 200):
                times = {way: [] for way in ways}
                for _ in range(turns):  # In rotation, so that a change in the machine's load falls on all alike.
                    for way, turn in ways.items():
                        start = time.perf_counter()
                        reply = await turn(f"chunks {chunks} w")
                        times[way].append(1000 * (time.perf_counter() - start))
                        assert reply == words(chunks, "w"), reply
                base = statistics.median(times["direct ACP client"])
                for way, taken in times.items():
                    median, late = statistics.median(taken), statistics.quantiles(taken, n=20)[-1]
                    print(f"| {chunks} | {way} | {median:.2f} | {late:.2f} | {median - base:+.2f} |")


async def crowd(count, folder):
    chunks, peak = 100, 0

    async def converse(number):
        # Every agent holds its turn open until all have begun, so they do stream at once.
        async with calling(server, f"c{number}") as caller:
            word = f"c{number}-"
            steps = f"touch {folder}/begun-{number}; wait {folder}/go; chunks {chunks} {word} 0.05"
            return await caller.turn(steps) == words(chunks, word)

    agents = count + 1  # The conversation `default` has one too.
    with serving("--acp", "--max-agents", agents, "--max-idle-runtimes", 0, "--", *SCRIPTED) as server:
        process, start, all_begun = psutil.Process(server.process.pid), time.perf_counter(), None
        turns = [asyncio.create_task(converse(number)) for number in range(count)]
        while (await asyncio.wait(turns, timeout=0.05))[1]:
            peak = max(peak, process.memory_info().rss)
            if not all_begun and len(list(folder.glob("begun-*"))) + sum(turn.done() for turn in turns) >= count:
                all_begun = time.perf_counter()
                (folder / "go").touch()
        streamed = time.perf_counter()
        results = await asyncio.gather(*turns, return_exceptions=True)
    ended, errors = time.perf_counter(), [result for result in results if isinstance(result, Exception)]
    all_begun = all_begun or streamed
    print(f"| {count} conversations at once, {chunks} chunks each, 50 ms apart | |\n| --- | --- |")
    print(f"| errors | {len(errors)}{f' ({errors[0]})' if errors else ''} |")
    print(f"| replies with crossed or lost text | {results.count(False)} |")
    print(f"| the server's peak memory, MB | {peak / 1e6:.0f} |")
    print(f"| until all agents had their prompts, s | {all_begun - start:.1f} |")
    print(f"| streaming, s | {streamed - all_begun:.1f} |")
    print(f"| shutdown, s | {ended - streamed:.1f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=200)
    parser.add_argument("--conversations", type=int, default=200)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        uvloop.run(added_time(options.turns, Path(folder)))
        print()
        uvloop.run(crowd(options.conversations, Path(folder)))


if __name__ == "__main__":
    main()
