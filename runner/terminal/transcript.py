"""Which lines of an agent's transcript are the newest message."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import islice

from moorage.runner.terminal import layout
from moorage.runner.terminal.echo import Echo, past_frame
from moorage.runner.terminal.profile import Profile

_SIGN = re.compile(r" {0,2}[>❯›┃│] ")


def without_chrome(text: str, profile: Profile) -> str:
    for pattern in profile.chrome:
        text = pattern.sub("", text)
    return text


def above_box(lines: Sequence[str], profile: Profile) -> Sequence[str]:
    return lines[: layout.box(lines, profile)]


class Transcript:
    """`before` is what stood above the input box when the message began. `echo` is None if nothing was typed."""

    def __init__(self, before: Sequence[str], echo: Echo | None, profile: Profile) -> None:
        self._before = [line for line in before if line]
        self._places: dict[str, list[int]] = {}
        for place, line in enumerate(self._before):
            self._places.setdefault(line, []).append(place)
        self._echo, self._profile = echo, profile
        self.floating: Sequence[str] = ()
        """Lines that stood just above the box and no longer stand in their place: they move with it."""
        self.lost = False
        """The last `start` found the true start no longer shown."""
        self.hollow = False
        """The echo has gone from a screen that is not full, so what has pushed it out is still to be painted."""
        self._echoed = False

    def start(self, lines: Sequence[str], *, final: bool, full: bool) -> int:
        """Where the message starts, or what is left of it. A `full` screen has let old lines go."""
        self.lost = self.hollow = False
        new, kept = self._align(lines)
        left = self._before[kept:]
        self.floating = left[-3:]
        if self._echo is None:
            return self._past_unknown_echo(lines, new)
        # An old line that has changed hides older echoes from the alignment, and they may read the same.
        echoes, older = self._echoes(lines, new), len(self._echoes(left, 0))
        if echoes := echoes[older:] or (self._echoes(lines, 0)[-1:] if full and final else []):
            self.lost = full and echoes[0] == 0  # Some pin the prompt to the top, and scroll the reply under it.
            self._echoed = True
            return self._past(lines, echoes[0])
        self.hollow = self._echoed and not full and not self._echoes(lines, 0)
        if full and (len(left) > 3 or not kept or (final and not any(lines[new:]))):
            self.lost = True
            return 0
        # Unmarked, it is the echo only if it comes first, or a reply could lose all that precedes a quotation.
        if (echoes := self._echoes(lines, new, marked=False)) and sum(map(bool, lines[new : echoes[0]])) <= 1:
            return self._past(lines, echoes[0])
        return self._past_unknown_echo(lines, new)

    def _align(self, lines: Sequence[str]) -> tuple[int, int]:
        """How many lines are old, and how far into the old transcript they reach."""
        old = kept = 0
        for index, line in enumerate(lines):
            if not line:
                continue
            places = self._places.get(line, ())
            if (found := bisect_left(places, kept)) < len(places):
                old, kept = index + 1, places[found] + 1
            elif kept >= len(self._before) - 3 or not self._resumes(lines, index, kept):
                break
        return old, kept

    def _resumes(self, lines: Sequence[str], index: int, kept: int) -> bool:
        """Whether old lines follow this one closely, so that it is an old line that has changed."""
        if self._echo and self._echo.starts(lines[index]):
            return False
        return any(line in self._before[kept : kept + 6] for line in lines[index + 1 : index + 6] if line)

    def _echoes(self, lines: Sequence[str], start: int, *, marked: bool = True) -> list[int]:
        """Where the prompt's first words stand: behind the sign of a user's message, or else just the first."""
        assert self._echo
        sign = self._profile.echo or _SIGN
        signed = (index for index in range(start, len(lines)) if not marked or sign.match(lines[index]))
        return list(islice((index for index in signed if self._echo.starts(lines[index])), None if marked else 1))

    def _past(self, lines: Sequence[str], index: int) -> int:
        assert self._echo
        return past_frame(lines, max(self._echo.skip(lines, index), self._past_unknown_echo(lines, index)))

    def _past_unknown_echo(self, lines: Sequence[str], index: int) -> int:
        while index < len(lines) and not lines[index]:
            index += 1
        match = self._profile.echo and self._profile.echo.match("\n".join(lines[index:]))
        return index + match[0].rstrip("\n").count("\n") + 1 if match else index
