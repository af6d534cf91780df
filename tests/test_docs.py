"""The docs' examples run as they are written. A comment `# … TEXT …` in one is text that it must print."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import moorage
from tests.serving import serving

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def demo():
    with serving("--demo", "--max-idle-runtimes", 0) as server:
        yield server


@pytest.mark.parametrize(
    ("page", "language"),
    [("README.md", "sh"), ("docs/agentapi.md", "sh"), ("docs/chat.md", "python"), ("docs/specs.md", "sh")],
)
def test_examples_print_what_they_say(demo, tmp_path, page, language):
    script = "".join(block for block in blocks(page, language) if "# … " in block)
    if "curl" in script and not shutil.which("curl"):
        pytest.skip("needs curl")
    script = script.replace(":3284", f":{demo.api.base_url.port}").replace(":8083", f":{demo.chat.base_url.port}")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    shell = {"sh": ["sh", "-ec"], "python": [sys.executable, "-c"]}[language]
    printed = subprocess.check_output([*shell, script], cwd=tmp_path, env=environment, text=True)
    promised = re.findall(r"# … (.*) …", script)
    assert promised
    assert [text for text in promised if text not in printed] == []


def test_a_new_operation_needs_only_its_spec_and_its_handler(tmp_path):
    package = shutil.copytree(Path(moorage.__file__).parent, tmp_path / "moorage")
    (operation,), (handler,) = blocks("docs/specs.md", "json"), blocks("docs/specs.md", "python")
    document = json.loads((package / "specs/agentapi.json").read_text())
    document["paths"] |= json.loads(f"{{{operation}}}")
    (package / "specs/agentapi.json").write_text(json.dumps(document))
    (package / "handlers/length.py").write_text(handler)
    with serving("--demo", cwd=tmp_path) as server:
        assert server.api.get("/length").json() == {"messages": 1}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_the_readme_lists_the_page(page):
    prose = re.sub(r"(?s)```.*?```", "", page.read_text())
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
    assert page == PAGES[0] or f"(docs/{page.name})" in PAGES[0].read_text()
