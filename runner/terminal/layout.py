"""Where the input box is on a screen, however it is drawn."""

import re
from collections.abc import Sequence

from moorage.runner.terminal.profile import Profile

RULE = re.compile(r"\s*[╭╰┌└┏┗╹╻├]?(?:[─━╌┄═▀▄]{8}.*|[─━].{0,60}[─━]{8}.*|-{20,})")
_MARKER = re.compile(r"\s*[│┃▌|]?\s*[>❯›→](?:\s|$)")
SIDE = re.compile(r"\s*[│┃]")
_FOOTER_LINES = 5
_BOX_LINES = 12
_REACH = 60


def filled(lines: Sequence[str], most: int = _REACH) -> list[int]:
    """The indexes of the last lines that have text, from the bottom up."""
    found = []
    for index in range(len(lines) - 1, -1, -1):
        if lines[index].strip():
            found.append(index)
            if len(found) == most:
                break
    return found


def described_box(lines: Sequence[str], profile: Profile) -> int | None:
    """The first line of the input box that the profile describes."""
    if not profile.input or not (indexes := filled(lines)):
        return None
    tail = "\n".join(lines[indexes[-1] : indexes[0] + 1])
    matches = list(profile.input.finditer(tail))
    return indexes[-1] + tail.count("\n", 0, matches[-1].start()) if matches else None


def any_box(lines: Sequence[str]) -> int | None:
    """The first line of what looks like an input box: a frame or a prompt sign, with at most a footer below it."""
    indexes = filled(lines, _FOOTER_LINES + _BOX_LINES)
    for place, index in enumerate(indexes[: _FOOTER_LINES + 1]):
        above = indexes[place + 1 : place + _BOX_LINES]
        if _MARKER.match(lines[index]):
            if above and RULE.fullmatch(lines[above[0]]):
                return above[0]
            if not SIDE.match(lines[index]):
                return index
        if RULE.fullmatch(lines[index]):
            top = index
            while top and SIDE.match(lines[top - 1]):
                top -= 1
            if top < index and not _MARKER.match(lines[top]) and (index - top > _BOX_LINES or _is_banner(lines[top])):
                return None
            if top < index:
                return top - 1 if top and RULE.fullmatch(lines[top - 1]) else top
            lid = next((other for other in above if RULE.fullmatch(lines[other])), None)
            if lid is not None and (index - lid <= 2 or _MARKER.match(lines[lid + 1])):
                return lid
    return None


def box(lines: Sequence[str], profile: Profile) -> int | None:
    found = described_box(lines, profile)
    return any_box(lines) if found is None else found


def _is_banner(line: str) -> bool:
    return line.endswith("│") and any(map(str.isalpha, line))


def has_marker(line: str) -> bool:
    return bool(_MARKER.match(line))
