"""Finding a prompt's echo, however the program has wrapped, framed or abridged it."""

import re
from collections.abc import Sequence

from moorage.runner.terminal import layout

CONTINUATION = re.compile(r" *\.{3}:? *")
"""The prompt of Python and its like within a block, with any indent that they add."""
_NOISE = dict.fromkeys([*map(ord, " \t\n\xa0>❯›`*_#\\"), *range(0x2500, 0x25A0), 0x200B, 0x200D, 0xFE0F])
_BORDER = re.compile(r"\s*[\u2500-\u259f][\u2500-\u259f\s]*")
_PLACEHOLDER = re.compile(r"\[Paste[^]]*\]", re.IGNORECASE)
_CLOCK = re.compile(r"\s\d\d?:\d\d(?: ?[AP]M)?[\s┃]*$")
_LANDMARK = 24


def squeeze(text: str) -> str:
    """What is left of a text after all that a display might add or drop."""
    return text.translate(_NOISE)


class Echo:
    def __init__(self, typed: str, prompt: str = "") -> None:
        self._wanted = squeeze(typed)
        self._prompt = prompt.strip()
        self._open_ended = typed.endswith("\n")

    def holds(self, text: str) -> bool:
        """Whether the text might be a piece of what was typed."""
        return bool(squeezed := squeeze(text)) and squeezed in self._wanted

    def ends(self, text: str) -> bool:
        """Whether the text shows the end of what was typed, or a placeholder for it."""
        return self._wanted[-_LANDMARK:] in squeeze(text) or bool(_PLACEHOLDER.search(text))

    def opens(self, box: Sequence[str]) -> bool:
        """Whether an input box holds what was typed, or the part of it that fits."""
        inside = [*filter(layout.has_marker, box), *filter(squeeze, filter(layout.SIDE.match, box))]
        first = next(iter(inside), None) or next(filter(squeeze, box), "")
        return self.starts(first) or (len(squeeze(first)) > _LANDMARK and self.holds(first))

    def starts(self, line: str) -> bool:
        bare = self._bare(line)
        return bool(bare) and (self._wanted.startswith(bare) or bool(_PLACEHOLDER.fullmatch(bare)))

    def skip(self, lines: Sequence[str], start: int = 0) -> int:
        """The index of the first line after an echo that starts there."""
        done, index = 0, start
        while index < len(lines) and done < len(self._wanted):
            bare = self._bare(lines[index], done)
            if not self._wanted.startswith(bare, done):
                return index + 1 if _PLACEHOLDER.search(lines[index]) else self._rejoin(lines, index, done)
            done, index = done + len(bare), index + 1
        while index < len(lines) and CONTINUATION.fullmatch(lines[index]) and self._open_ended:
            index += 1
        return max(index, start + 1)

    def _rejoin(self, lines: Sequence[str], index: int, done: int) -> int:
        """The echo has a gap here. It ends where the end of the text shows, if it does."""
        seen = ""
        for later in range(index, len(lines) if done else 0):
            seen = (seen + self._bare(lines[later]))[-_LANDMARK:]
            if seen == self._wanted[-_LANDMARK:]:
                return later + 1
        return index

    def _bare(self, line: str, done: int = 0) -> str:
        whole = squeeze(line)
        if done and self._wanted.startswith(whole, done):
            return whole
        if done and (continued := CONTINUATION.match(line)):
            return squeeze(line[continued.end() :])
        bare = squeeze(line.lstrip().removeprefix(self._prompt))
        if self._wanted.startswith(bare, done):
            return bare
        return whole if self._wanted.startswith(whole, done) else squeeze(_CLOCK.sub("", line))


def past_frame(lines: Sequence[str], index: int) -> int:
    """The index after the lines that only close an echo's frame."""
    while index < len(lines) and _BORDER.fullmatch(lines[index]) and not re.match(r"\s*[╭┌]", lines[index]):
        index += 1
    return index
