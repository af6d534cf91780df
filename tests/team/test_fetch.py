"""The fetch tool, on loopback sites of the test's own."""

import pytest

from moorage.runner.events import Question
from moorage.runner.team.tools.fetch import is_private
from moorage.runner.team.tools.tool import MAX_RESULT
from tests.team.sites import site
from tests.team.teams import tools

pytestmark = pytest.mark.anyio

HTML = "<h1>Café</h1><script>hidden()</script><p>A <a href='/b'>link</a></p>".encode("latin-1")
PAGES = {
    "/": (200, {"content-type": "text/html; charset=latin-1"}, HTML),
    "/meta": (200, {"content-type": "text/html"}, '<meta charset="windows-1251">Чай'.encode("cp1251")),
    "/robots.txt": (200, {}, b"User-agent: *\nDisallow: /closed"),
    "/loop": (302, {"location": "/loop"}, b""),
    "/to-file": (302, {"location": "file:///none"}, b""),
    "/big": (200, {}, b"x" * 5_000_000),
    "/binary": (200, {"content-type": "image/png"}, b"\0"),
}


@pytest.mark.parametrize(
    "address",
    ["127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.0.9", "100.64.0.1", "224.0.0.1",
     "::1", "::", "fe80::1%eth0", "fd00::1", "fec0::1", "::ffff:127.0.0.1", "::7f00:1", "64:ff9b::a00:1",
     "2002:a00:1::"],
)  # fmt: skip
def test_private_addresses_are_known(address):
    assert is_private(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:4700::1", "::ffff:93.184.216.34", "64:ff9b::5db8:d822"])
def test_public_addresses_are_known(address):
    assert not is_private(address)


async def test_pages_come_in_three_formats_and_within_bounds(team):
    with site(PAGES) as web:
        async with team(toolsets=tools("fetch"), safety="autonomous") as talk:

            async def fetch(*paths, **options):
                return await talk.call("fetch", urls=[web.url + path for path in paths], **options)

            assert await fetch("/") == "# Café\n\nA [link](/b)"
            assert await fetch("/", format="text") == "Café A link"
            assert await fetch("/", format="html") == HTML.decode("latin-1")
            assert await fetch("/meta") == "Чай"
            both = await fetch("/big", "/gone")
            assert (len(both) < MAX_RESULT, "answered 404" in both) == (True, True)
            assert "robots.txt forbids" in await fetch("/closed/a")
            assert "more than 10 redirects" in await fetch("/loop")
            assert "not an http" in await fetch("/to-file")
            assert "not text" in await fetch("/binary")
    assert "/closed/a" not in [path for path, _, _ in web.seen]


async def test_allowing_fetch_does_not_allow_a_private_address(team):
    with site(PAGES) as web:
        url = web.url.replace("127.0.0.1", "localhost")
        async with team(toolsets=tools("fetch"), top={"permissions": {"allow": ["fetch"]}}) as talk:
            assert "loopback or private" in (await talk.call("fetch", urls=[url]))[-1].title
            assert "did not allow" in await talk.answer("deny")
            assert not web.seen
            await talk.call("fetch", urls=[url])
            assert "Café" in await talk.answer("allow")
    assert web.seen[-1][1]["host"] == url.removeprefix("http://")


@pytest.mark.parametrize("path", ["/page", "/robots.txt"])
async def test_a_redirect_is_judged_again(team, path):
    with site(PAGES) as other, site({path: (302, {"location": f"{other.url}/"}, b"")}) as web:
        rules = {"allow": [f"fetch:urls={web.url}/*"]}
        async with team(toolsets=tools("fetch"), top={"permissions": rules}) as talk:
            question = (await talk.call("fetch", urls=[f"{web.url}/page"]))[-1]
            assert (type(question), other.url in question.title) == (Question, True)
        rules["deny"] = [f"fetch:urls={other.url}*"]
        async with team(toolsets=tools("fetch"), top={"permissions": rules}, safety="autonomous") as talk:
            assert "permissions deny it" in await talk.call("fetch", urls=[f"{web.url}/page"])
    assert not other.seen
