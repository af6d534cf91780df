"""Approving, stopping and ending an agent's work."""

from moorage.generated import agentapi as api
from moorage.handlers.call import Call
from moorage.runner.conversation import Conversation
from moorage.runner.events import Decision
from moorage.runner.questions import Approval
from moorage.runner.store import Summary


async def interrupt_turn(call: Call[None]) -> api.Done:
    conversation = call.conversation
    turn = conversation.working
    conversation.interrupt()
    while turn and not turn.outcome:
        await turn.bell.wait()
    return {}


async def list_approvals(call: Call[None]) -> api.ApprovalList:
    approval = call.conversation.approval
    return {"approvals": [approval_body(approval)] if approval else []}


async def decide_approval(call: Call[api.ApprovalDecision]) -> api.Done:
    # Whatever a spec's author adds to the enum, only this word allows.
    decision: Decision = "allow" if call.body.get("decision") == "allow" else "deny"
    call.conversation.decide(call.parameters["id"], int(call.body["option"]) if "option" in call.body else decision)
    return {}


async def list_conversations(call: Call[None]) -> api.ConversationList:
    pool = call.service.pool
    summaries = [*map(_held, pool), *map(_shelved, pool.shelved())]
    return {"conversations": sorted(summaries, key=lambda summary: summary["updated"], reverse=True)}


async def delete_conversation(call: Call[None]) -> api.Done:
    await call.service.pool.delete(call.parameters["id"])
    return {}


def approval_body(approval: Approval) -> api.Approval:
    question = approval.question
    return {
        "id": approval.id,
        "kind": question.kind,
        "title": question.title,
        "detail": question.detail,
        "options": [option.label for option in question.options],
        "time": approval.time,
    }


def _held(conversation: Conversation) -> api.ConversationSummary:
    messages = conversation.log.messages
    return _shelved(Summary(conversation.id, conversation.context.model, len(messages), messages[-1].time)) | {
        "anonymous": not conversation.named,
        "status": conversation.status,
        "live": conversation.mooring.transport is not None,
        "asking": conversation.approval is not None,
    }


def _shelved(summary: Summary) -> api.ConversationSummary:
    return {
        "id": summary.name,
        "anonymous": False,
        "model": summary.model,
        "status": "stable",
        "live": False,
        "asking": False,
        "messages": summary.messages,
        "updated": summary.updated,
    }
