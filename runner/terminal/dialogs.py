"""Questions at the foot of a screen: those that a profile describes, menus, rows of buttons and [y/n] lines."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

from moorage.runner.events import Decision, Option, Question
from moorage.runner.terminal import layout
from moorage.runner.terminal.profile import Profile

Kind = Literal["permission", "setup", "input"]
Choices = dict[str, tuple[str, ...]]

ESCAPE, ENTER = "\x1b", "\r"
CLOSE = Option("Close", "deny")
_SIDES = re.compile(r"^(?: {0,8}[│┃])+|(?<! )(?: *[│┃])+$")
_ASKS = re.compile(r"(do you|would you|allow|run|trust|apply)\b.*\?$|.*permission required", re.I)
_FRAMED = re.compile(r" *[│┃]")
_LID = re.compile(r"\s*[╭┌]?[─━]{8}")
_NUMBERED = re.compile(r"\s*([❯›>●→▶])?\s*(\d\d?)[.)] +(\S.*)")
_POINTED = re.compile(r"(\s*[❯›●→▶] +)\S")
_YES_OR_NO = re.compile(r"(?:[\[(]\[?y(?:es)?\]?(?:/| or )\[?no?\]?(?:/\S+)?[\])]|\(y\)es/\(n\)o.*)[ :?]*$", re.I)
_YES = re.compile(r"(yes|allow|approve|accept|run|proceed|trust)\b", re.I)
_NO = re.compile(r"(no|deny|reject|decline|cancel|skip)\b", re.I)
_LASTING = re.compile(
    r"\b(always|never|again|session|all|everything|auto|remember|without|future|from now|and \w+)\b", re.I
)
_FOR_EVER = re.compile(r"\b(always|never|again|remember)\b", re.I)
_SETUP = re.compile(r"\b(trust (this|the)|(log|sign)[ -]?in|authenticate|api key|terms of)\b", re.I)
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
    inner = [_SIDES.sub("", line) for line in foot]
    menu = _numbered(inner) or _pointed(inner) or _buttons(inner)
    if menu and not _is_last(foot[menu[0] :], len(menu[1])):
        menu = None
    for rule in profile.dialogs:
        if match := next(reversed(list(rule["pattern"].finditer(text))), None):
            top = text.count("\n", 0, match.start())
            described = {Option(o["label"], o.get("decision")): tuple(o["keys"]) for o in rule.get("options", ())}
            if described or menu or rule["kind"] != "permission":
                body = inner[top : menu[0] if menu else None]
                title = match.groupdict().get("title")
                keys = described or _decided(menu[1] if menu else {})
                return _dialog(body, title, keys, "setup" if kind == "setup" else rule["kind"], len(foot) - top)
    if not menu:
        return None
    top = _top(foot, menu[0])
    return _dialog(inner[top : menu[0]], None, _decided(menu[1]), kind, len(foot) - top)


def yes_or_no(line: str, kind: Kind | None) -> Dialog | None:
    """A question on the cursor's own line."""
    if not _YES_OR_NO.search(line[-200:]):
        return None
    yes, no = ("yes", "no") if re.search(r"yes(/| or )no", line, re.I) else ("y", "n")
    keys = _decided({"Yes": (yes + ENTER,), "No": (no + ENTER,)})
    return _dialog([line], None, keys, kind or ("setup" if _SETUP.search(line) else "permission"), 1)


def panel(lines: Sequence[str], title: str, kind: Kind) -> Dialog:
    """Something unknown that has taken the input box's place, or that the agent says it waits on."""
    indexes = layout.filled(lines)
    top = _top(lines, indexes[0] + 1) if indexes else 0
    body = [_SIDES.sub("", line) for line in lines[top:]]
    return _dialog(body, title, {CLOSE: (ESCAPE,)}, kind, len(body))


def _dialog(
    body: Sequence[str], title: str | None, keys: dict[Option, tuple[str, ...]], kind: Kind | None, height: int
) -> Dialog:
    body = [line for line in body if not layout.RULE.fullmatch(line)]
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


def _decided(choices: Choices) -> dict[Option, tuple[str, ...]]:
    allow = next((label for label in choices if _YES.match(label) and not _LASTING.search(label)), None)
    deny = next((label for label in choices if _NO.match(label) and not _FOR_EVER.search(label)), None)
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


def _is_last(lines: Sequence[str], options: int) -> bool:
    """Whether the menu that these lines open with ends the screen. Above an input box, a menu is just text."""
    framed = list(takewhile(_FRAMED.match, lines))
    if framed:
        rest = [line for line in lines[len(framed) :] if line.strip()]
        return len(rest) <= 3 and not any(map(layout.has_marker, rest)) and layout.any_box(rest[1:]) is None
    rest = [line for line in lines if line.strip()]
    plain = [line for line in rest if not _NUMBERED.fullmatch(line)]
    pointers = 0 if len(plain) < len(rest) else 1
    if len(rest) > options * 3 + 4 or sum(map(layout.has_marker, plain)) > pointers:
        return False
    return layout.any_box([line for line in plain if not layout.has_marker(line)]) is None


def _numbered(lines: Sequence[str]) -> tuple[int, Choices] | None:
    rows = [(index, match) for index, line in enumerate(lines) if (match := _NUMBERED.fullmatch(line))]
    rows = rows[-int(rows[-1][1][2]) :] if rows else []
    in_order = [int(match[2]) for _, match in rows] == list(range(1, len(rows) + 1))
    pointers = sum(bool(match[1]) for _, match in rows)
    if len(rows) < 2 or not in_order or pointers != 1:
        return None
    choices: Choices = {}
    for index, match in rows:
        label = match[3]
        for line in lines[index + 1 :]:
            if _NUMBERED.fullmatch(line) or not line.strip() or line[: match.start(3)].strip():
                break
            label += f" {line.strip()}"
        # An option that names Escape may open a field for feedback when it is chosen by number.
        choices[label] = (ESCAPE if re.search(r"\(esc\b", label, re.I) else match[2],)
    return rows[0][0], choices


def _pointed(lines: Sequence[str]) -> tuple[int, Choices] | None:
    chosen = next((index for index in layout.filled(lines, 12) if _POINTED.match(lines[index])), None)
    if chosen is None or not (pointer := _POINTED.match(lines[chosen])):
        return None
    sibling = re.compile(rf" {{{len(pointer[1])}}}\S")
    first, last = chosen, chosen
    while first and sibling.match(lines[first - 1]) and not lines[first - 1].endswith("?"):
        first -= 1
    while last + 1 < len(lines) and sibling.match(lines[last + 1]):
        last += 1
    choices: Choices = {
        lines[index][len(pointer[1]) :]: (*["\x1b[A"] * (chosen - index), *["\x1b[B"] * (index - chosen), ENTER)
        for index in range(first, last + 1)
    }
    decides = any(map(_YES.match, choices)) and any(map(_NO.match, choices))
    return (first, choices) if decides else None


def _buttons(lines: Sequence[str]) -> tuple[int, Choices] | None:
    for index in layout.filled(lines, 4):
        labels = re.split(r"\s{2,}", lines[index].strip())
        last = next((place for place, label in enumerate(labels) if _NO.match(label)), 0)
        if last and _YES.match(labels[0]):
            return index, {label: (*["\x1b[C"] * place, ENTER) for place, label in enumerate(labels[: last + 1])}
    return None
