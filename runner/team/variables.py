"""Variables in a team file.

docker-agent runs `${…}` as JavaScript. This evaluates the part of it that files use, and runs nothing: variables,
a command's arguments, quoted texts, `||`, `??`, comparisons and `? :`.
"""

import re
from collections.abc import Mapping, Sequence

_QUOTED = r"""'[^'\\]*+(?:\\.[^'\\]*+)*+'|"[^"\\]*+(?:\\.[^"\\]*+)*+\""""
_PLACEHOLDER = re.compile(r"(\\?)\$(?:\{((?:[^{}]|\{[^{}]*+\}){1,1000}+)\}|([A-Za-z_]\w*))", re.ASCII)
_TOKEN = re.compile(
    rf"\s*(?:(?P<text>{_QUOTED})|env\.(?P<variable>\w+)|env\[(?P<quoted>{_QUOTED})\]|args\[(?P<index>\d{{1,4}})\]"
    rf"|args\.join\((?P<joiner>{_QUOTED})\)|(?P<sign>args\b|\|\||\?\?|[!=]==?|[?:()]))"
)
_CALLS_TOOL = re.compile(r"\$\{\s*\w+\(|(?<!\S)!\w+\((?:\)|\w+=)")
_MAX_TOKENS = 100


class BadTemplate(Exception):
    """Each argument is one fault."""


def prose(text: str, environment: Mapping[str, str]) -> str:
    """For what a model or a person reads: an unset variable is empty, and `$X` and `${X}` stay as written."""
    return _fill(text, environment)


def required(text: str, environment: Mapping[str, str]) -> str:
    """As `prose`, but a variable with no value and no default is a fault."""
    return _fill(text, environment, strict=True)


def setting(text: str, environment: Mapping[str, str]) -> str:
    """As `required`, and `$X` and `${X}` are variables too."""
    return _fill(text, environment, strict=True, shell_style=True)


def command(text: str, environment: Mapping[str, str], arguments: Sequence[str] = ()) -> str:
    if call := _CALLS_TOOL.search(text):
        raise BadTemplate(f"moorage does not support calling a tool from a command, as {call[0]}… does")
    return _fill(text, environment, arguments)


def _fill(
    text: str,
    environment: Mapping[str, str],
    arguments: Sequence[str] | None = None,
    *,
    strict: bool = False,
    shell_style: bool = False,
) -> str:
    ours = r"[\s(]*env\b" if arguments is None else r"[\s(]*(env|args)\b"
    unset = []

    def replace(match: re.Match[str]) -> str:
        escaped, source, bare = match.groups()
        if not shell_style and not re.match(ours, source or ""):
            return match[0]
        if escaped:
            return match[0][1:]
        if shell_style and (bare or source.isidentifier()):
            source = f"env.{bare or source}"
        value = _Expression(source, environment, arguments or ()).value()
        if strict and isinstance(value, _Unset):
            unset.append(f"the variable {value.name} is not set")
        return value

    filled = _PLACEHOLDER.sub(replace, text)
    if unset:
        raise BadTemplate(*unset)
    return filled


class _Unset(str):
    """Empty, and remembers the variable that it stands for."""

    name = ""


class _Expression:
    def __init__(self, source: str, environment: Mapping[str, str], arguments: Sequence[str]) -> None:
        self._unknown = BadTemplate(
            f"cannot evaluate ${{{source[:80]}}}: only variables, quoted texts, ||, ??, ==, != and ? : are supported; "
            "write \\${ to keep it as text"
        )
        self._environment, self._arguments = environment, arguments
        self._tokens: list[re.Match[str]] = []
        position, end = 0, len(source.rstrip())
        while position < end:
            if not (token := _TOKEN.match(source, position)) or len(self._tokens) == _MAX_TOKENS:
                raise self._unknown
            self._tokens.append(token)
            position = token.end()

    def value(self) -> str:
        value = self._choice()
        if self._tokens or isinstance(value, bool):
            raise self._unknown
        return value

    def _take(self, *signs: str) -> str | None:
        return self._tokens.pop(0)["sign"] if self._tokens and self._tokens[0]["sign"] in signs else None

    def _choice(self) -> str | bool:
        value = self._comparison()
        while sign := self._take("||", "??"):
            default = self._comparison()
            value = default if isinstance(value, _Unset) or (sign == "||" and not value) else value
        if not self._take("?"):
            return value
        then = self._choice()
        if not self._take(":"):
            raise self._unknown
        otherwise = self._choice()
        return then if value else otherwise

    def _comparison(self) -> str | bool:
        value = self._operand()
        if sign := self._take("==", "===", "!=", "!=="):
            return (value == self._operand()) == (sign[0] == "=")
        return value

    def _operand(self) -> str | bool:
        if self._take("("):
            value = self._choice()
            if self._take(")"):
                return value
        elif self._take("args"):
            return " ".join(self._arguments)
        elif self._tokens and not (token := self._tokens.pop(0))["sign"]:
            if token["text"]:
                return _unquoted(token["text"])
            if token["joiner"]:
                return _unquoted(token["joiner"]).join(self._arguments)
            if token["index"]:
                return next(iter(self._arguments[int(token["index"]) :]), _Unset())
            unset = _Unset()
            unset.name = token["variable"] or _unquoted(token["quoted"])
            return self._environment.get(unset.name, unset)
        raise self._unknown


def _unquoted(text: str) -> str:
    return re.sub(r"\\(.)", lambda match: {"n": "\n", "t": "\t"}.get(match[1], match[1]), text[1:-1])
