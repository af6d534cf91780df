"""The `fetch` tool. Each request, be it a redirect or for robots.txt, is judged by the address that it will reach."""

import asyncio
import codecs
import contextlib
import functools
import ipaddress
import re
import socket
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from urllib.robotparser import RobotFileParser

import httpx2

from moorage import __version__
from moorage.runner.team.bench import Bench
from moorage.runner.team.tools.tool import MAX_RESULT, ToolError, aside
from moorage.runner.team.toolsets import Toolset

MAX_PAGE = 1 << 20
MAX_REDIRECTS = 10
_FAILURES = (ToolError, httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError, LookupError)
_trust = functools.cache(httpx2.create_ssl_context)
_META_CHARSET = re.compile(rb"""<meta[^>]+charset=["']?([\w-]+)""", re.IGNORECASE)
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


def is_private(text: str) -> bool:
    """Anything but an ordinary address on the internet, also where an IPv6 address carries an IPv4 one."""
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        if carried := address.ipv4_mapped or address.sixtofour or translated:
            address = carried
        elif address.is_site_local:
            return True
    return not address.is_global or address.is_multicast or address.is_reserved


@dataclass(frozen=True, slots=True)
class _Page:
    status: int
    type: str
    text: str
    location: str | None


class Fetch:
    def __init__(self, toolset: Toolset, bench: Bench) -> None:
        self._bench, self._patience = bench, toolset.options.get("timeout", 30)

    async def fetch(self, urls: list[str], format: str = "markdown", timeout: float = 0) -> str:  # noqa: ASYNC109
        patience = timeout or self._patience
        visit = _Visit(self._bench, patience)
        texts, failures = [], 0
        for url in urls:
            try:
                text = await _convert(await visit.page(httpx2.URL(url)), format, patience)
            except _FAILURES as error:
                text, failures = f"Not fetched: {str(error) or type(error).__name__}", failures + 1
            share = MAX_RESULT // len(urls) - len(url) - 100
            cut = f"{text[:share]}\n[The page goes on.]" if len(text) > share else text
            texts.append(f"=== {url} ===\n{cut}" if len(urls) > 1 else cut)
        if failures == len(urls):
            raise ToolError("\n\n".join(texts))
        return "\n\n".join(texts)


class _Visit:
    """The requests of one call. Leave to reach a private host lasts no longer."""

    def __init__(self, bench: Bench, patience: float) -> None:
        self._bench, self._patience = bench, patience
        self._granted: set[bytes] = set()
        self._robots: dict[httpx2.URL, RobotFileParser] = {}

    async def page(self, url: httpx2.URL, *, rules: bool = False) -> _Page:
        for _ in range(MAX_REDIRECTS + 1):
            addresses = await self._admit(url)
            if not rules and not await aside((await self._rules(url, addresses)).can_fetch, "moorage", str(url)):
                raise ToolError(f"the site's robots.txt forbids {url}")
            page = await self._get(url, addresses)
            if not page.location:
                if page.status >= 400 and not rules:
                    raise ToolError(f"{url} answered {page.status}: {page.text[:500]}")
                return page
            url = url.join(page.location)
        raise ToolError(f"more than {MAX_REDIRECTS} redirects")

    async def _rules(self, url: httpx2.URL, addresses: list[str]) -> RobotFileParser:
        if (where := url.join("/robots.txt")) not in self._robots:
            page = await self._get(where, addresses)
            if page.location:
                page = await self.page(where.join(page.location), rules=True)
            self._robots[where] = RobotFileParser()
            await aside(self._robots[where].parse, page.text.splitlines() if page.status == 200 else [])
        return self._robots[where]

    async def _admit(self, url: httpx2.URL) -> list[str]:
        if url.scheme not in ("http", "https") or not url.host:
            raise ToolError(f"{url} is not an http:// or https:// address")
        if not 0 <= (url.port or 0) < 65536:
            raise ToolError(f"{url} has no valid port")
        bench, plain = self._bench, str(url.copy_with(userinfo=b"", raw_path=url.raw_path))
        await bench.enforce(bench.policy.judge_address(plain, private=False), f"fetch: {url}")
        async with asyncio.timeout(self._patience):
            found = await asyncio.get_running_loop().getaddrinfo(url.raw_host, None, type=socket.SOCK_STREAM)
        addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
        if any(map(is_private, addresses)) and url.netloc not in self._granted:
            await bench.enforce(bench.policy.judge_address(plain, private=True), f"fetch: {url}", ", ".join(addresses))
            self._granted.add(url.netloc)
        return addresses

    async def _get(self, url: httpx2.URL, addresses: list[str]) -> _Page:
        # The request goes to an address that was judged: asked again, the name server might give another. The client
        # is new, since a pool knows a connection only by its address, and one address serves many names.
        headers = {"Host": url.netloc.decode(), "User-Agent": f"moorage/{__version__}"}
        extensions = {"sni_hostname": url.raw_host.decode()}
        timeout = httpx2.Timeout(None, connect=10)
        client = httpx2.AsyncClient(headers=headers, verify=await aside(_trust), trust_env=False, timeout=timeout)
        async with client, asyncio.timeout(self._patience):
            for address in addresses:
                try:
                    async with client.stream("GET", url.copy_with(host=address), extensions=extensions) as response:
                        return await _read(response)
                except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
                    failure = error
        raise ToolError(f"cannot connect to {url.netloc.decode()}: {failure}")


async def _read(response: httpx2.Response) -> _Page:
    data = bytearray()
    async for block in response.aiter_bytes():
        data += block
        if len(data) > MAX_PAGE:
            data[MAX_PAGE:] = b"\n[The page goes on.]"
            break
    location = response.headers["location"] if response.has_redirect_location else None
    type, charset = response.headers.get("content-type", ""), response.encoding
    if not response.charset_encoding and "html" in type.lower() and (declared := _META_CHARSET.search(data, 0, 2048)):
        with contextlib.suppress(LookupError):
            charset = codecs.lookup(declared[1].decode()).name
    text = data.decode(charset or "utf-8", "replace").removeprefix("\ufeff")
    return _Page(response.status_code, type, text, location)


async def _convert(page: _Page, format: str, patience: float) -> str:
    if "\0" in page.text:
        raise ToolError(f"it is not text, but {page.type or 'of no stated type'}")
    if format == "html" or "html" not in page.type.lower():
        return page.text
    command = (sys.executable, "-P", str(Path(__file__).with_name("markup.py")), format)
    pipe = subprocess.PIPE
    process = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
    try:
        async with asyncio.timeout(patience):
            text, _ = await process.communicate(page.text.encode())
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if process.returncode:
        raise ToolError(f"its HTML cannot be given as {format}; try another format")
    return text.decode()
