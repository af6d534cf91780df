import contextlib
from html.parser import HTMLParser

import httpx
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.serving import eventually, serving

PIECES = (
    *("<script>", "<img src=x onerror=a>", "<a href='javascript:a'>", "<!--", "&#106;", "\\", '"', "<", ">", "`"),
    *("![", "[", "](", ")", "]: ", "javascript:", "data:image/png;", "//host", "/path", "https://host.invalid/", "a"),
    *("\n", "\n\n", "```", "|a|\n|-:|\n", "**", "- ", "> ", " ", "\t", "\0"),
)


@pytest.fixture(scope="module")
def post():
    with serving("--demo") as server:
        yield lambda *texts: server.api.post("/markdown", json={"texts": texts})


def tags(html):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


def test_what_agents_write_is_rendered_in_order(post):
    cases = {
        "**a** ~~b~~\nc": "<p><strong>a</strong> <s>b</s><br>\nc</p>",
        "```diff\n-<a>\n```": '<pre><code class="language-diff">-&lt;a&gt;\n</code></pre>',
        "3. a": '<ol start="3">\n<li>a</li>\n</ol>',
        "<b>a</b>": "<p>&lt;b&gt;a&lt;/b&gt;</p>",
        "[a]: hidden": "<p>[a]: hidden</p>",
        "": "",
    }
    assert [html.strip() for html in post(*cases).json()["html"]] == list(cases.values())


def test_a_table_is_aligned_without_a_style(post):
    assert ("td", {"align": "right"}) in tags(post("|a|\n|-:|\n|1|").json()["html"][0])


def test_an_image_is_only_a_link_that_opens_elsewhere(post):
    link = {"href": "https://host.invalid/a.png", "target": "_blank", "rel": "noopener noreferrer"}
    assert tags(post("![a](https://host.invalid/a.png)").json()["html"][0]) == [("p", {}), ("a", link)]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=16).map("".join), min_size=5, max_size=10))
def test_nothing_runs_or_loads(post, texts):
    for tag, attributes in tags("".join(post(*texts).json()["html"])):
        assert tag not in ("script", "img", "iframe", "style", "form")
        assert attributes.keys() <= {"href", "target", "rel", "class", "start", "align"}
        assert attributes.get("href", "https:").startswith("https:")


def test_a_long_link_used_often_does_not_multiply(post):
    text = f"[a]: https://host.invalid/{'x' * 5000}\n\n{'[a] ' * 1000}"
    assert len(post(text).json()["html"][0]) < 2 * len(text)


@pytest.mark.parametrize(
    "text", ["[" * 100_000, "> " * 200, f"{'|a' * 250}\n{'|-' * 250}\n" + "a\n" * 250], ids=["links", "quotes", "cells"]
)
def test_a_tangle_is_given_back_whole_as_plain_text(post, text):
    escaped = text.replace(">", "&gt;")
    assert post(f"{text}<end>").json()["html"] == [f"<pre><code>{escaped}&lt;end&gt;</code></pre>"]


def test_a_long_table_and_a_deep_list_are_no_tangle(post):
    table, nested = "|a|b|\n|-|-|\n" + "| 1 | 2 |\n" * 500, "".join(f"{'  ' * depth}- a\n" for depth in range(12))
    table, nested = post(table, nested).json()["html"]
    assert (table.count("<td>"), nested.count("<ul>")) == (1000, 12)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def renderers(server):
    children = psutil.Process(server.process.pid).children()
    return [child for child in children if not has_ended(child) and "moorage.web.markdown" in child.cmdline()]


def test_the_renderer_is_replaced_after_a_hang_up_or_its_death_and_ends_with_the_server():
    with serving("--demo") as server:

        def render(text, **options):
            return server.api.post("/markdown", json={"texts": [text]}, **options)

        assert render("a").json()["html"] == ["<p>a</p>\n"]
        [stalled] = renderers(server)
        stalled.suspend()
        with pytest.raises(httpx.ReadTimeout):
            render("abandoned", timeout=httpx.Timeout(60, read=0.1))
        with contextlib.suppress(psutil.NoSuchProcess):
            stalled.resume()
        assert render("b").json()["html"] == ["<p>b</p>\n"]
        renderers(server)[0].kill()
        assert eventually(lambda: render("c").json().get("html")) == ["<p>c</p>\n"]
        [last] = renderers(server)
        server.process.kill()
        eventually(lambda: has_ended(last))


def test_too_much_is_refused(post):
    assert post("x" * 200_000, "x" * 200_000).status_code == 200
    response = post("x" * 200_000, "x" * 200_000, "x")
    assert (response.status_code, response.json()["detail"]) == (
        413,
        "The texts are limited to 400,000 characters in all.",
    )
