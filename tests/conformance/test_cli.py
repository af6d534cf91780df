import itertools
import json
import shutil
import socket
import subprocess
import sys
import xml.etree.ElementTree as xml

import pytest
import requests

from moorage.conformance import documents
from moorage.conformance.cli import main
from moorage.conformance.curl import curl
from moorage.conformance.recording.proxy import Reply, proxy
from tests.conformance.proxied import answer, faults, on, run


def test_without_the_extra_it_says_what_to_install():
    hidden = "import sys; sys.modules.update(dict.fromkeys(['schemathesis', 'openapi_core', 'requests', 'hypothesis']))"
    program = f"{hidden}; from moorage.conformance.cli import main; sys.exit(main([]))"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert 'pip install ".[conform]"' in done.stderr


def test_the_demo_is_served_and_judged_by_edited_specs(tmp_path, capsys):
    document = documents.load("chat")
    document["components"]["schemas"]["Model"]["properties"]["owned_by"]["const"] = "us"
    document["components"]["schemas"]["ChatCompletionRequest"]["properties"]["temperature"]["maximum"] = 5
    document["paths"]["/v2/agents"] = document["paths"].pop("/v1/models")
    (tmp_path / "Chat.json").write_text(json.dumps(document, indent=1), "utf-8-sig", newline="\r\n")
    assert main(["--specs", str(tmp_path), "--only", "fixture: o"]) == 0
    report = capsys.readouterr().out
    assert "skip chat POST /v1/chat/completions fixture: out of bounds" in report
    assert "ok   chat GET /openapi.json fixture: openapi" in report
    assert main(["--specs", str(tmp_path), "--only", "GET /v2/agents"]) == 0
    assert "6 passed, 0 failed, 0 skipped" in capsys.readouterr().out


def test_a_failure_is_explained_on_the_screen_and_in_junit(demo, tmp_path, capsys):
    garbled = on("/healthz", lambda *_: Reply(200, {"content-type": "application/json"}, iter([b"\x1b[2J\0<a>"])))
    junit = tmp_path / "new" / "results.xml"
    with proxy(demo.urls()["chat"], garbled) as url:
        assert (
            main(["--chat", f"{url}/v1/", "--api-key", demo.key, "--only", "fixture: healthz", "--junit", str(junit)])
            == 1
        )
    report = capsys.readouterr().out
    suite = xml.parse(junit).find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("1", "1")
    assert "GET /healthz   -          1 FAILED" in report
    for text in (report, suite.find("testcase/failure").text):
        assert "expected: an answer that fits the spec" in text
        assert r"came:     200 application/json \x1b[2J\x00<a>" in text
        assert f'curl -Ni -X GET {url}/healthz -H "Authorization: Bearer $KEY"' in text
        assert demo.key not in text


def test_an_endless_answer_fails_its_check(demo):
    endless = on("/healthz", lambda *_: Reply(200, {}, itertools.repeat(b" " * (1 << 20))))
    [fault] = faults(run(demo, endless, "chat GET /healthz fixture"))
    assert "at most 64 MiB" in fault


def test_fuzzing_stops_at_its_tenth_fault(demo):
    seen = []
    broken = on("/v1/chat/completions", lambda request, _: seen.append(request) or answer(500, {}))
    assert faults(run(demo, broken, "completions fuzz"))
    assert 1 < len(seen) <= 10


def test_it_follows_no_redirect_and_uses_no_proxy(demo, monkeypatch):
    seen = []
    with proxy(demo.urls()["chat"], lambda request, forward: seen.append(request) or forward(request)) as elsewhere:
        monkeypatch.setenv("http_proxy", elsewhere)
        monkeypatch.setenv("no_proxy", "none.invalid")
        moved = on("/healthz", lambda *_: Reply(307, {"location": f"{elsewhere}/healthz"}, iter(())))
        assert "came 307" in faults(run(demo, moved, "chat GET /healthz"))[0]
    assert not seen


def test_an_unreachable_server_is_not_a_failed_check(capsys):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert main(["--agentapi", f"127.0.0.1:{closed.getsockname()[1]}"]) == 3
    assert "Nothing answers at http://127.0.0.1:" in capsys.readouterr().err


def test_a_server_that_never_speaks_http_is_unreachable_too(capsys):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        assert main(["--chat", f"127.0.0.1:{mute.getsockname()[1]}", "--timeout", "1"]) == 3
    assert "nothing more for 1 s" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--api-key", "wrong"], "answers 401"),
        (["--api-key-env", "MOORAGE_UNSET"], "unset or empty"),
        (["--specs", "/nowhere"], "no agentapi.json or chat.json"),
        (["--junit", "/dev/null/results.xml"], "--junit"),
    ],
)
def test_a_run_that_cannot_start_says_why(demo, capsys, flags, words):
    assert main(["--agentapi", demo.urls()["agentapi"], *flags]) == 2
    assert words in capsys.readouterr().err


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
@pytest.mark.parametrize("body", [b'{"a": "$HOME \'b\'"}', bytes(range(1, 256)), b"\0%s\\n'", b"@file", b"[" * 5000])
def test_a_curl_line_sends_the_same_request(demo, body):
    seen = []
    with proxy(demo.urls()["chat"], lambda request, _: seen.append(request) or answer(200, {})) as url:
        headers = {"Authorization": "Bearer secret", "X-Empty": "", "X-Odd": "`é` 'a'"}
        line = curl(requests.Request("POST", f"{url}/a%20b", headers, data=body).prepare(), "secret")
        subprocess.run(["bash", "-c", line], env={"KEY": "secret", "PATH": "/usr/bin:/bin"}, capture_output=True)
    assert [(request.path, request.body) for request in seen] == [("/a%20b", body)]
    assert {name.lower(): value for name, value in headers.items()}.items() <= seen[0].headers.items()
