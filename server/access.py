"""From the flags to where the server listens, and for whom."""

import argparse
import ipaddress
import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from moorage.runner.errors import SetupError
from moorage.server.guard import Guard
from moorage.server.spec import Spec

_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_PORTS = {"agentapi": 3284, "chat": 8083}


@dataclass(frozen=True, slots=True)
class Port:
    spec: Spec
    host: str
    number: int
    guard: Guard
    origins: Sequence[str]


def ports(flags: argparse.Namespace, specs: dict[str, Spec], *, keyed: bool, as_agentapi: bool) -> list[Port]:
    host = "127.0.0.1" if flags.host is None else flags.host.strip("[]") or "0.0.0.0"
    addresses = {name: (host, specs[name].port or _PORTS[name]) for name in specs}
    if flags.port is not None:
        addresses["agentapi"] = host, flags.port
    elif flags.listen and not as_agentapi:
        del addresses["agentapi"]
    if flags.listen:
        addresses["chat"] = _address(flags.listen)
    elif flags.port is not None or as_agentapi:
        del addresses["chat"]
    listed = [_host(each) for each in flags.allowed_hosts or flags.AGENTAPI_ALLOWED_HOSTS]
    cors = [each for text in flags.cors_origin for each in ([text] if text.startswith("~") else text.split(","))]
    origins = {
        "agentapi": ("--allowed-origins", flags.allowed_origins or flags.AGENTAPI_ALLOWED_ORIGINS),
        "chat": ("--cors-origin", [each.strip() for each in cors if each.strip()]),
    }
    opened = []
    for name, (host, number) in addresses.items():
        if not (_is_loopback(host) or keyed or flags.insecure_no_auth):
            raise SetupError(
                f"On {host}, anyone who reaches the port could run commands here. "
                "Give --api-key or --api-key-env, or else --insecure-no-auth."
            )
        own = f"[{host}]" if ":" in host else host.lower()
        hosts = listed or (["*"] if keyed else [*_LOOPBACK, *([] if host in ("0.0.0.0", "::") else [own])])
        flag, texts = origins[name]
        guard = Guard(hosts, [_origin(flag, text) for text in texts], flag)
        opened.append(Port(specs[name], host, number, guard, texts))
    return opened


def _address(text: str) -> tuple[str, int]:
    host, colon, port = text.rpartition(":")
    if not (colon and port.isdecimal() and int(port) < 65536):
        raise SetupError(f"--listen is HOST:PORT, such as 127.0.0.1:8083, not {text!r}.")
    return host.strip("[]") or "0.0.0.0", int(port)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _host(text: str) -> str:
    if "/" in text or ":" in text.rpartition("]")[2]:
        raise SetupError(f"--allowed-hosts takes names with no scheme or port, and IPv6 in brackets, not {text!r}.")
    return text.lower()


def _origin(flag: str, text: str) -> re.Pattern[str]:
    try:
        if text == "*" or text.startswith("~"):
            return re.compile(".*" if text == "*" else text[1:])
        parts = urlsplit(text)
    except (re.error, ValueError) as error:
        raise SetupError(f"{flag}: {text!r} cannot be read: {error}.") from error
    if not (parts.scheme and parts.netloc):
        raise SetupError(f"{flag} takes origins such as https://example.com, not {text!r}.")
    return re.compile(re.escape(f"{parts.scheme}://{parts.netloc}").replace(r"\*", "[^/]*"), re.IGNORECASE)
