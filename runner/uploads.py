"""Files that callers hand to the agent."""

import hashlib
from pathlib import Path

from moorage.runner.errors import Refused, StorageError

QUOTA = 1 << 30
_BLOCK = 4096
_LONGEST_NAME = 255


class Uploads:
    """A private folder under a total quota. A file lies at `HASH/NAME`, so saving it twice costs nothing."""

    def __init__(self, folder: Path, quota: int = QUOTA) -> None:
        self.folder = folder
        self._quota = quota
        self._used = 0

    def save(self, name: str, data: bytes) -> Path:
        base = name.replace("\\", "/").rpartition("/")[2]
        if base in ("", ".", "..") or min(base) < " " or len(base.encode()) > _LONGEST_NAME:
            raise Refused(f"A file's name is 1 to {_LONGEST_NAME} bytes with no control character, not {name[:80]!r}.")
        path = self.folder / hashlib.sha256(data).hexdigest()[:16] / base
        try:
            known = path.exists()
            if known and path.read_bytes() == data:  # The agent may have edited its copy.
                return path
            used = self._used if known else self._used + len(data) + _BLOCK
            if used > self._quota:
                raise Refused(f"Uploads are limited to {self._quota} bytes in all, until the server restarts.")
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(data)
        except OSError as error:
            raise StorageError(f"The file could not be stored: {error.strerror}.") from error
        self._used = used
        return path
