"""One line an event, on standard error. A record's argument is a dict of its fields."""

import logging
import sys
from datetime import UTC, datetime

import orjson


class _Lines(logging.Formatter):
    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        ours = isinstance(record.args, dict) and record.name.startswith("moorage")
        event, fields = (record.msg, record.args) if ours else (record.getMessage(), {})
        assert isinstance(fields, dict)
        trace = self.formatException(record.exc_info) if record.exc_info else ""
        if self._as_json:
            line = {"time": time, "level": record.levelname.lower(), "event": event, **fields}
            return orjson.dumps(line | ({"trace": trace} if trace else {}), default=str).decode()
        words = [time, record.levelname.lower(), event, *(f"{name}={value}" for name, value in fields.items())]
        return " ".join(words) + (f"\n{trace}" if trace else "")


def configure(*, as_json: bool, level: str) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Lines(as_json=as_json))
    # Libraries may quote the requests that they handle, so only our own lines and uvicorn's faults are kept.
    logging.root.addHandler(logging.NullHandler())
    for name, least in (("moorage", level.upper()), ("uvicorn.error", "ERROR"), ("asyncio", "ERROR")):
        logger = logging.getLogger(name)
        logger.addHandler(handler)
        logger.setLevel(least)
