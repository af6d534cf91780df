"""A turn's exact text, put together from messages whose pieces may come twice or out of order."""

import re
from dataclasses import dataclass, field

_LETTER = re.compile(r"[^\W_]")
_CLOSING_SIGN = re.compile(r"([.!?:。！？\U0001F300-\U0001FAFF])[\s*_`~]*\Z")


@dataclass(slots=True)
class _Message:
    text: str = ""
    count: int = 0
    total: int | None = None
    early: dict[int, str] = field(default_factory=dict)


class Wording:
    def __init__(self) -> None:
        self._messages: dict[object, _Message] = {}
        self.closing = ""
        """The whole of the last message, where an agent states it once more."""

    def __bool__(self) -> bool:
        return bool(self.last)

    @property
    def last(self) -> str:
        texts = (message.text for message in reversed(self._messages.values()))
        return self.closing or next(filter(str.strip, texts), "")

    def add(self, name: object, index: int, text: str, *, last: bool) -> None:
        message = self._messages.setdefault(name, _Message())
        if index >= message.count:
            message.early[index] = text
            message.total = index + 1 if last else message.total
        while message.count in message.early:
            message.text += message.early.pop(message.count)
            message.count += 1

    def text(self, *, final: bool) -> str:
        """All that is sure so far. Each call gives an extension of what the last one gave."""
        texts = []
        for message in self._messages.values():
            if message.text.strip():
                texts.append(message.text.rstrip().lstrip("\n"))
            if message.count != message.total and not final:
                break
        if final and (closing := self.closing.rstrip().lstrip("\n")):
            if texts and closing.lstrip().startswith(texts[-1].lstrip()):
                texts[-1] += closing.lstrip()[len(texts[-1].lstrip()) :]
            elif not texts or not closing.endswith(texts[-1]):
                texts.append(closing)
        return "\n\n".join(texts)

    def is_painted(self, view: str, reach: int = 2000) -> bool:
        """Whether a view shows the last words and the sign that closes them, whatever has become of their markup."""
        line = next(filter(_LETTER.search, reversed(self.last[-400:].split("\n"))), "")
        wanted = [*_LETTER.findall(line)[-16:], *_CLOSING_SIGN.findall(line)]
        return bool(re.search(r"[\W_]*".join(map(re.escape, wanted)), view[-reach:]))
