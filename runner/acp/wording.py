"""An agent's words, made fit to show."""

import json
from collections.abc import Sequence

from acp import RequestError

_AUTH_REQUIRED = RequestError.auth_required().code
_LONGEST_ERROR = 4000


def shown(text: str, limit: int) -> str:
    """At most about `limit` characters, with no half of a surrogate pair, which no encoder would take."""
    if len(text) > limit:
        text = f"{text[:limit]}\n[{len(text) - limit} more characters are not shown]"
    return text.encode(errors="replace").decode()


def explain(error: RequestError, logins: Sequence[str] = ()) -> str:
    match error.data:
        case {"details": str(details)} | {"message": str(details)} | str(details) if details not in str(error):
            text = f"{error}: {details}"
        case _:
            text = str(error)
    if error.code == _AUTH_REQUIRED:
        offers = f" It offers: {'; '.join(logins)}." if logins else ""
        text = f"{text.rstrip('.')}. Log in with the agent's own command, as the user who runs moorage.{offers}"
    return shown(text, _LONGEST_ERROR)


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
