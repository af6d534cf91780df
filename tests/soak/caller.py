"""One user of the server, who remembers what was acknowledged and holds the server to it."""

import contextlib
import itertools
import re
import socket

from tests.serving import eventually, named

MARK = re.compile(r"mark-(\w+)-\d+")
FAULTS = {"": 80, "; big 200000": 4, "; daemon": 4, "; exit 3": 4, "; stall 600": 8}
TURNS_A_NAME = 25


class Caller:
    def __init__(self, who, dice):
        self.who, self.dice = who, dice
        self.numbers = itertools.count()
        self.name, self.turns = f"{who}x0", 0
        self.acknowledged, self.finished = [], []
        self.history = ()

    def act(self, server):
        mark = f"mark-{self.who}-{next(self.numbers)}"
        (fault,) = self.dice.choices(list(FAULTS), FAULTS.values())
        way = self.dice.choice([self.post, self.post, self.chat, self.chat_by_name])
        with contextlib.ExitStack() as stack:
            if self.acknowledged and self.dice.random() < 0.1:
                self.subscribe_and_stall(server, stack)
            way(server, f"say {mark}{fault}", mark)
        self.turns += 1
        if self.turns % TURNS_A_NAME == 0:
            self.verify(server)
            self.leave(server)

    def post(self, server, prompt, mark):
        response = server.post(prompt, self.name)
        if response.status_code == 429:
            return
        assert response.status_code == 200, response.text
        self.acknowledged.append(prompt)
        if "stall" in prompt:
            server.api.post("/interrupt", headers=named(self.name)).raise_for_status()
        reply = server.settle(self.name)
        self.judge(reply, prompt, mark)
        self.finished.append(reply)

    def chat_by_name(self, server, prompt, mark):
        if "stall" in prompt:
            self.hang_up(server, prompt, name=self.name)
            self.acknowledged.append(prompt)
            server.api.post("/interrupt", headers=named(self.name)).raise_for_status()
        elif self.complete(server, prompt, mark, name=self.name) is not None:
            self.acknowledged.append(prompt)

    def chat(self, server, prompt, mark):
        if "stall" in prompt:
            self.hang_up(server, *self.history, prompt)
        elif (reply := self.complete(server, prompt, mark, *self.history)) and len(self.history) < 20:
            self.history += (prompt, reply) if len(reply) < 100 else ()
        else:
            self.history = ()

    def complete(self, server, prompt, mark, *history, name=None):
        response = server.complete(*history, prompt, name=name)
        if response.status_code == 429 or ("exit" in prompt and response.status_code == 500):
            return None
        assert response.status_code == 200, response.text
        assert "exit" not in prompt, "a death looked like success"
        reply = response.json()["choices"][0]["message"]["content"]
        self.judge(reply, prompt, mark)
        return reply

    def hang_up(self, server, *texts, name=None):
        with server.streaming(*texts, name=name) as events:
            next(events)

    def judge(self, reply, prompt, mark):
        assert set(MARK.findall(reply)) <= {self.who}, f"crossed text: {reply[:300]}"
        if "exit" in prompt:
            assert "The turn failed" in reply, reply[:300]
        elif "stall" not in prompt:
            assert reply.startswith(mark), f"{prompt!r} gave {reply[:300]!r}"
            assert "big" not in prompt or reply.count("x") >= 200000 * 63 // 64, f"{len(reply)} characters of a flood"

    def subscribe_and_stall(self, server, stack):
        url = server.api.base_url
        stalled = stack.enter_context(socket.create_connection((url.host, url.port)))
        stalled.sendall(f"GET /events HTTP/1.1\r\nHost: localhost\r\nX-Conversation-Id: {self.name}\r\n\r\n".encode())

    def verify(self, server):
        if not self.acknowledged:
            return
        eventually(lambda: server.status(self.name) == "stable")
        messages = server.messages(self.name)
        assert [message["id"] for message in messages] == list(range(len(messages)))
        for role, expected in (("user", self.acknowledged), ("agent", self.finished)):
            held = iter(message["content"] for message in messages if message["role"] == role)
            assert all(text in held for text in expected), f"{self.name} lost a message of the {role}"
        assert {who for message in messages for who in MARK.findall(message["content"])} == {self.who}

    def leave(self, server):
        name, self.name = self.name, f"{self.who}x{self.turns}"
        self.acknowledged, self.finished = [], []
        assert server.api.delete(f"/conversations/{name}").status_code in (200, 404)
