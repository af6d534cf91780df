"""A model server that says what a test tells it to, in whichever dialect it is asked.

with ScriptedModel() as model:
    model.reply(Think("Let me see."), "Hel", Stall(5), "lo", Usage(12, 2))
    ...  # Point a client at `model.url`.
    assert model.requests[0].text == "Say hello"
"""

from tests.model.request import Message, Request
from tests.model.server import ScriptedModel, model_process
from tests.model.steps import Call, Cut, Fail, Gate, Stall, Think, Truncated, Usage

__all__ = [
    "Call",
    "Cut",
    "Fail",
    "Gate",
    "Message",
    "Request",
    "ScriptedModel",
    "Stall",
    "Think",
    "Truncated",
    "Usage",
    "model_process",
]
