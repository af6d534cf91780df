"""How the pages are served. tests/browser has what they do."""

import re

import pytest

from moorage.web import policies
from tests.serving import serving


@pytest.fixture(scope="module")
def server():
    with serving("--api-key", "sesame", "--chat-base-path", "/outer/chat/", "--demo") as server:
        yield server


def test_the_root_leads_to_the_embedded_page_as_a_proxy_shows_it(server):
    response = server.api.get("/")
    assert (response.status_code, response.headers["location"]) == (307, "/outer/chat/embed")


@pytest.mark.parametrize(
    ("port", "path"),
    [*(("api", path) for path in ("/chat", "/chat/", "/chat/embed", "/chat/embed/", "/docs")), ("chat", "/docs")],
)
def test_a_page_and_its_files_need_no_key_and_stay_under_a_prefix(server, port, path):
    client = getattr(server, port)
    page = client.get(path).raise_for_status()
    assert "default-src 'none'; script-src 'self';" in page.headers["content-security-policy"]
    assert "unsafe" not in page.headers["content-security-policy"]
    links = re.findall(r'(?:src|href)="([^"]*)"', page.text)
    assert len(links) >= 4
    for link in links:
        prefixed = client.base_url.join(f"/outer{path}").join(link)
        assert str(prefixed).startswith(str(client.base_url.join("/outer/")))
        file = client.get(prefixed.path.removeprefix("/outer")).raise_for_status()
        assert re.match("text/css|(text|application)/javascript|image/svg", file.headers["content-type"])


def test_a_file_is_checked_for_changes_and_not_sent_again(server):
    first = server.api.get("/chat/static/main.js")
    assert first.headers["cache-control"] == "no-cache"
    assert server.api.get("/chat/static/main.js", headers={"If-None-Match": first.headers["etag"]}).status_code == 304


@pytest.mark.parametrize("path", ["/chat/static/__init__.py", "/chat/static/..%2Fpages.py", "/docs/static/LICENSE"])
def test_no_other_file_is_served(server, path):
    assert server.api.get(path).status_code == 404


def test_the_chat_port_has_no_chat_page(server):
    assert [server.chat.get(path).status_code for path in ("/", "/chat", "/chat/static/main.js")] == [404] * 3


@pytest.mark.parametrize(
    ("framers", "sources"),
    [
        ([""], "'self'"),
        (["https://a.example/", "http://*.b.example:8080"], "'self' https://a.example http://*.b.example:8080"),
        (["*"], "'self' *"),
        (["~.*", "https://a.example; script-src *", "https://a.example\r\nx: y"], "'self'"),
    ],
)
def test_who_may_frame_the_page(framers, sources):
    assert f"; frame-ancestors {sources};" in policies.chat(framers)
