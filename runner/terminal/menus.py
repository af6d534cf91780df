"""The choices at the foot of a screen: a numbered menu, a list with a pointer, or a row of buttons."""

import re
from collections.abc import Sequence
from itertools import takewhile

from moorage.runner.terminal import layout
from moorage.runner.terminal.keys import DOWN, ENTER, ESCAPE, RIGHT, UP

Choices = dict[str, tuple[str, ...]]
"""Each label, with the keys that choose it."""

YES = re.compile(r"(yes|allow|approve|accept|run|proceed|trust)\b", re.I)
NO = re.compile(r"(no|deny|reject|decline|cancel|skip)\b", re.I)
_SIDES = re.compile(r"^(?: {0,8}[│┃])+|(?<! )(?: *[│┃])+$")
_FRAMED = re.compile(r" *[│┃]")
_NUMBERED = re.compile(r"\s*(?:([❯›>●→▶])\s*)?(\d\d?)[.)] +(\S.*)")
_POINTED = re.compile(r"(\s*[❯›●→▶] +)\S")


def unframed(lines: Sequence[str]) -> list[str]:
    return [_SIDES.sub("", line) if "│" in line or "┃" in line else line for line in lines]


def find(lines: Sequence[str]) -> tuple[int, Choices] | None:
    """The line on which the choices start, and the choices."""
    inner = unframed(lines)
    menu = _numbered(inner) or _pointed(inner) or _buttons(inner)
    return menu if menu and _is_last(lines[menu[0] :], len(menu[1])) else None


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
        lines[index][len(pointer[1]) :]: (*[UP] * (chosen - index), *[DOWN] * (index - chosen), ENTER)
        for index in range(first, last + 1)
    }
    decides = any(map(YES.match, choices)) and any(map(NO.match, choices))
    return (first, choices) if decides else None


def _buttons(lines: Sequence[str]) -> tuple[int, Choices] | None:
    for index in layout.filled(lines, 4):
        labels = re.split(r"\s{2,}", lines[index].strip())
        last = next((place for place, label in enumerate(labels) if NO.match(label)), 0)
        if last and YES.match(labels[0]):
            return index, {label: (*[RIGHT] * place, ENTER) for place, label in enumerate(labels[: last + 1])}
    return None
