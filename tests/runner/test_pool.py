"""Random callers against agents that misbehave at random: one turn at a time, no context shared, nothing left."""

import asyncio
import contextlib
import random
import re

import pytest

from moorage.runner import berths, conversation, events
from moorage.runner.chats import Chat, Chats
from moorage.runner.errors import RunnerError
from moorage.runner.pool import Limits, Pool
from moorage.runner.prompts import Prompt, Said
from moorage.runner.store import Store

CAPACITY = 4
OPTIONS = (events.Option("Yes", "allow"), events.Option("No", "deny"))


async def dawdle(dice, most=6):
    for _ in range(dice.randrange(most)):
        await asyncio.sleep(0)


class Agent:
    type, transport, models, converses, standing_answer = "fake", "acp", ("fake",), True, None
    resumes = True

    def __init__(self, dice):
        self.dice, self.running, self.prompts, self.sessions, self.faults = dice, set(), [], {}, []

    def launch(self, launch, emit):
        self.running.add(transport := Transport(self, launch, emit))
        self.require(len(self.running) <= CAPACITY, "too many agents")
        return transport

    def require(self, condition, fault):
        if not condition:
            self.faults.append(fault)

    async def close(self):
        self.require(not self.running, "an agent is left running")


class Transport:
    """Replies with the mark in each prompt, and checks that all it ever hears comes from one caller."""

    terminal = None

    def __init__(self, agent, launch, emit):
        self.agent, self.dice, self.emit = agent, agent.dice, emit
        self.state, self.interrupted = "starting", False
        agent.require(launch.session not in {other.session for other in agent.running}, "a session is in use")
        self.session = launch.session or str(len(agent.sessions))
        self.callers = agent.sessions.setdefault(self.session, set())
        self.task = asyncio.create_task(self.start(resumed=bool(launch.session)))

    async def start(self, resumed):
        await dawdle(self.dice)
        if self.dice.random() < 0.05:
            return self.emit(events.Exit("never came up"))
        self.state = "idle"
        self.emit(events.Session(self.session))
        return self.emit(events.Ready(resumed))

    def check(self, prompt):
        pass

    def send(self, prompt):
        self.agent.require(self.state == "idle", f"a prompt while {self.state}")
        self.callers.update(re.findall(r"from-(\w+)", repr(prompt)))
        self.agent.require(len(self.callers) == 1, f"a context is shared by {self.callers}")
        self.agent.prompts.append(prompt.text)
        self.state, self.interrupted = "working", False
        self.task = asyncio.create_task(self.work(prompt.text))

    async def work(self, text):
        await dawdle(self.dice)
        self.emit(events.Text(f"re {text}"))
        if self.dice.random() < 0.3 and not self.interrupted:
            self.state, self.answered = "asking", asyncio.Event()
            self.emit(events.Question("May I?", OPTIONS))
            await self.answered.wait()
        await dawdle(self.dice)
        if self.interrupted and self.dice.random() < 0.2:
            return
        self.state = "idle"
        ending = events.End("interrupted" if self.interrupted else "stop")
        self.emit(self.dice.choices([ending, events.Failure("no"), events.Exit("died")], [8, 1, 1])[0])

    def answer(self, answer):
        self.agent.require(self.state == "asking", f"an answer while {self.state}")
        self.state = "working"
        self.answered.set()

    def interrupt(self):
        self.agent.require(self.state in ("working", "asking"), f"an interrupt while {self.state}")
        self.interrupted = True
        if self.state == "asking":
            self.answer("deny")

    async def close(self):
        self.task.cancel()
        await dawdle(self.dice)
        self.agent.running.remove(self)


async def chat(chats, request):
    async with chats.turn(request) as turn:
        while not turn.outcome:
            await turn.bell.wait()
        turn.delivered = True
        return turn


async def chatter(chats, dice, who, name):
    history = ()
    for number in range(12):
        text = f"from-{who} chat {number}"
        task = asyncio.create_task(chat(chats, Chat(Prompt(text, history=history), "fake", name)))
        if dice.random() < 0.25:
            await dawdle(dice, 15)
            task.cancel()
        with contextlib.suppress(RunnerError, asyncio.CancelledError):
            turn = await task
            if not turn.error:
                assert str(turn.text).startswith(f"re {text}")
                history += (Said("user", text), Said("assistant", str(turn.text)))
        history = history[: dice.choice([99, 99, 99, 2])]


async def poster(pool, dice, name):
    for number in range(15):
        await dawdle(dice, 20)
        with contextlib.suppress(RunnerError), pool.writing(name) as held:
            await held.say("yes" if held.approval else f"from-{name} post {number}")


async def meddler(pool, dice):
    while True:
        await asyncio.sleep(0.001 * dice.randrange(2))
        held = dice.choice(list(pool))
        with contextlib.suppress(RunnerError):
            if dice.random() < 0.03:
                await pool.delete(held.id)
            elif dice.random() < 0.1:
                held.interrupt()
            elif held.approval:
                held.decide(held.approval.id, dice.choice(["allow", "deny"]))


@pytest.mark.anyio
@pytest.mark.parametrize("seed", range(40))
async def test_the_pool_keeps_its_promises(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(berths, "_PATIENCE", 0.005)
    monkeypatch.setattr(conversation, "INTERRUPT_PATIENCE", 0.002)
    dice = random.Random(seed)
    agent = Agent(dice)
    asyncio.get_running_loop().set_exception_handler(lambda _, context: agent.faults.append(context))
    store = Store(tmp_path / "db") if seed % 4 == 0 else None
    pool = Pool(agent, Limits(CAPACITY, spares=seed % 3, logs=2, ttl=0.002), store)
    chats = Chats(pool)
    async with asyncio.TaskGroup() as group:
        meddling = group.create_task(meddler(pool, dice))
        named = ("default", "a", "b", "c")
        callers = [chatter(chats, dice, who, None) for who in "xyz"] + [chatter(chats, dice, who, who) for who in named]
        await asyncio.gather(*callers, *(poster(pool, dice, name) for name in named))
        meddling.cancel()
    logs = [(held.id, held.log.messages) for held in pool]
    await pool.close()
    assert agent.faults == []
    assert pool.berths.taken == 0
    assert len(set(agent.prompts)) == len(agent.prompts) > 10
    for name, messages in logs:
        assert [message.id for message in messages] == list(range(len(messages)))
        if store and len(messages) > 1 and not name.startswith("anonymous"):
            assert [m.content() for m in store.load(name)[1]] == [m.content() for m in messages]
    if store:
        store.close()
