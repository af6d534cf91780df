"""Go's durations, which users of both tools already write: `90s`, `1h30m`, `1.5s`, `0`."""

import re

_UNITS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ms": 1e-3, "s": 1.0, "m": 60.0, "h": 3600.0}
_PART = re.compile(rf"([0-9]++(?:\.[0-9]*+)?|\.[0-9]++)({'|'.join(_UNITS)})")
_WHOLE = re.compile(rf"\+?(?:0|(?:{_PART.pattern})+)")
_LONGEST = 2**63 / 1e9


def seconds(text: str) -> float:
    """Unlike Go, this refuses a negative duration: no setting has a use for one."""
    if not _WHOLE.fullmatch(text.strip()):
        raise ValueError(f"{text[:40]!r} is not a duration; write a number and a unit, as in 500ms, 30s, 5m or 1h30m")
    total = sum((float(number) * _UNITS[unit] for number, unit in _PART.findall(text)), 0.0)
    if total > _LONGEST:
        raise ValueError(f"{text[:40]!r} is too long; a duration is at most 292 years")
    return total
