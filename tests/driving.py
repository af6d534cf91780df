"""Drive one transport with no server around it."""

import asyncio
import contextlib
import os

from moorage.runner.events import End, Exit, Failure, Question, Ready, Text, View
from moorage.runner.prompts import Prompt
from moorage.runner.transport import Launch, Workplace
from moorage.runner.uploads import Uploads


def workplace(folder, safety=None, environment=os.environ):
    for name in ("work", "scratch/uploads"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    scratch = folder / "scratch"
    return Workplace(folder / "work", dict(environment), Uploads(scratch / "uploads"), scratch, safety)


class Events(list):
    def of(self, kind):
        return [event for event in self if isinstance(event, kind)]

    @property
    def text(self):
        return "".join(event.text for event in self.of(Text))

    @property
    def view(self):
        return self.of(View)[-1].text


class Driver:
    def __init__(self, agent, launch):
        self._queue = asyncio.Queue()
        self.transport = agent.launch(launch, self._queue.put_nowait)

    async def until(self, *kinds, patience=60):
        """The events up to the next one of these kinds; by default, the next that stops the agent."""
        seen = Events()
        try:
            async with asyncio.timeout(patience):
                while not seen or not isinstance(seen[-1], kinds or (Ready, Question, End, Failure, Exit)):
                    seen.append(await self._queue.get())
        except TimeoutError:
            raise AssertionError(f"still waiting after {seen[-10:]}") from None
        return seen

    async def turn(self, text, **fields):
        prompt = Prompt(text, **fields)
        self.transport.check(prompt)
        self.transport.send(prompt)
        return await self.until()


@contextlib.asynccontextmanager
async def driving(agent, **launch):
    driver = Driver(agent, Launch(**{"model": agent.models[0], **launch}))
    try:
        yield driver
    finally:
        await driver.transport.close()
        await agent.close()
