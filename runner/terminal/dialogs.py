"""Questions at the foot of a screen: those that a profile describes, menus, rows of buttons and [y/n] lines."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from moorage.runner.events import Decision, Option, Question
from moorage.runner.terminal import layout, menus
from moorage.runner.terminal.keys import ENTER, ESCAPE
from moorage.runner.terminal.profile import Profile

Kind = Literal["permission", "setup", "input"]

CLOSE = Option("Close", "deny")
_ASKS = re.compile(r"(do you|would you|allow|run|trust|apply)\b.*\?$|.*permission required", re.I)
_LID = re.compile(r"\s*[╭┌]?[─━]{8}")
_YES_OR_NO = re.compile(r"(?:[\[(]\[?y(?:es)?\]?(?:/| or )\[?no?\]?(?:/\S+)?[\])]|\(y\)es/\(n\)o.*)[ :?]*$", re.I)
_LASTING = re.compile(
    r"\b(always|never|again|session|all|everything|auto|remember|without|future|from now|and (?!continue)\w+)\b", re.I
)
_FOR_EVER = re.compile(r"\b(always|never|again|remember)\b", re.I)
_SETUP = re.compile(r"\b(trust (this|the) |(log|sign) in\b|login method|authenticate\b(?![./])|api key|terms of)", re.I)
_PERMISSION = re.compile(r"\b(allow|approve|permission|proceed|run|apply|edits?|create|overwrite|execute)\b", re.I)


@dataclass(frozen=True, slots=True)
class Dialog:
    question: Question
    keys: Mapping[Option, tuple[str, ...]]
    """What to press for each option, one key after another."""
    height: int
    """How many lines at the foot of the screen it takes."""


def find(lines: Sequence[str], profile: Profile, kind: Kind | None = None) -> Dialog | None:
    """`kind` is what the agent's own signal, or the moment, says of any dialog."""
    if not (indexes := layout.filled(lines)):
        return None
    foot = lines[indexes[-1] : indexes[0] + 1]
    text = "\n".join(foot)
    menu = menus.find(foot)
    for rule in profile.dialogs:
        if match := next(reversed(list(rule["pattern"].finditer(text))), None):
            top = text.count("\n", 0, match.start())
            described = {Option(o["label"], o.get("decision")): tuple(o["keys"]) for o in rule.get("options", ())}
            if described or menu or rule["kind"] != "permission":
                body = foot[top : menu[0] if menu else None]
                title = match.groupdict().get("title")
                keys = described or _decided(menu[1] if menu else {})
                return _dialog(body, title, keys, "setup" if kind == "setup" else rule["kind"], len(foot) - top)
    if not menu:
        return None
    top = _top(foot, menu[0])
    return _dialog(foot[top : menu[0]], None, _decided(menu[1]), kind, len(foot) - top)


def yes_or_no(line: str, kind: Kind | None) -> Dialog | None:
    """A question on the cursor's own line."""
    if not _YES_OR_NO.search(line[-200:]):
        return None
    yes, no = ("yes", "no") if re.search(r"yes(/| or )no", line, re.I) else ("y", "n")
    keys = _decided({"Yes": (yes + ENTER,), "No": (no + ENTER,)})
    return _dialog([line], None, keys, kind or "permission", 1)


def panel(lines: Sequence[str], title: str, kind: Kind) -> Dialog:
    """Something unknown that has taken the input box's place, or that the agent says it waits on."""
    indexes = layout.filled(lines)
    top = _top(lines, indexes[0] + 1) if indexes else 0
    return _dialog(lines[top:], title, {CLOSE: (ESCAPE,)}, kind, len(lines) - top)


def _dialog(
    body: Sequence[str], title: str | None, keys: dict[Option, tuple[str, ...]], kind: Kind | None, height: int
) -> Dialog:
    body = [line for line in menus.unframed(body) if not layout.RULE.fullmatch(line)]
    said = [line.strip() for line in body if line.strip()]
    questions = [line for line in said if _ASKS.match(line)] or [line for line in said if line.endswith("?")]
    title = title or (questions[-1] if questions else said[0] if said else "Choose one")
    detail = textwrap.dedent("\n".join(line for line in body if line.strip() != title)).strip("\n")
    if kind != "setup" and _SETUP.search(title):
        kind = "setup"
    elif kind is None:
        decides = any(option.decision == "allow" for option in keys)
        kind = "permission" if decides and _PERMISSION.search(title) else "input"
    return Dialog(Question(title, tuple(keys), detail, kind), keys, height)


def _decided(choices: menus.Choices) -> dict[Option, tuple[str, ...]]:
    allow = next((label for label in choices if menus.YES.match(label) and not _LASTING.search(label)), None)
    deny = next((label for label in choices if menus.NO.match(label) and not _FOR_EVER.search(label)), None)
    decisions: dict[str | None, Decision] = {allow: "allow", deny: "deny"}
    return {Option(label, decisions.get(label)): keys for label, keys in choices.items()}


def _top(lines: Sequence[str], options: int) -> int:
    """A dialog starts at its frame, or else at its question."""
    question = None
    for index in range(options - 1, -1, -1):
        if _LID.match(lines[index]) and index < options - 1:
            return index
        if re.match(r" ?[●•◦⏺✦❯›>] ", lines[index]):  # The transcript has begun.
            break
        if lines[min(options, len(lines) - 1)].lstrip().startswith("┃") and not lines[index].strip():
            return index + 1
        if lines[index].rstrip(" │┃").endswith("?"):
            question = index
    return question if question is not None else min(layout.filled(lines[:options], 1), default=options)
