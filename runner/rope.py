"""Text that grows by many small pieces, in linear time."""


class Rope:
    __slots__ = ("_length", "_pieces")

    def __init__(self, text: str = "") -> None:
        self._pieces = [text]
        self._length = len(text)

    def add(self, text: str) -> None:
        if len(self._pieces[-1]) < 1024:  # A piece of its own costs some 60 bytes, however short.
            self._pieces[-1] += text
        else:
            self._pieces.append(text)
        self._length += len(text)

    def tail(self, count: int) -> str:
        """The last `count` characters, at a cost that does not depend on the rest."""
        pieces = []
        for piece in reversed(self._pieces):
            if count <= 0:
                break
            pieces.append(piece[-count:])
            count -= len(piece)
        return "".join(reversed(pieces))

    def __len__(self) -> int:
        return self._length

    def __str__(self) -> str:
        self._pieces = ["".join(self._pieces)]
        return self._pieces[0]
