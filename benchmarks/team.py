"""Server CPU and memory of a one-agent team, beside a LiteLLM proxy on the same scripted model.

MOORAGE_LITELLM=/path/to/bin/litellm python -m benchmarks.team
"""

import argparse
import contextlib
import itertools
import os
import socket
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import psutil
import yaml

from tests.model import model_process
from tests.serving import eventually, history, serving, sse

KEY = "sk-benchmark"
ROUNDS = 5
_numbers = itertools.count()


class Subject:
    def __init__(self, client, pid):
        self._client, self._process = client, psutil.Process(pid)

    def ask(self, chunks, stream, earlier):
        """Each request is a new conversation, which is the dearest kind for moorage."""
        messages = history(*[f"Message {next(_numbers)}"] * earlier, f"chunks={chunks} request {next(_numbers)}")
        body = {"model": "root", "messages": messages, "stream": stream}
        with self._client.stream("POST", "/v1/chat/completions", json=body) as response:
            if stream:
                events = [data for _, data in sse(response.raise_for_status()) if data != "[DONE]"]
                text = "".join(event["choices"][0]["delta"].get("content") or "" for event in events)
            else:
                response.read()
                text = response.raise_for_status().json()["choices"][0]["message"]["content"]
        assert len(text.split()) == chunks, text

    def cpu_ms(self, count, *request):
        before = self._total(lambda process: sum(process.cpu_times()[:2]))
        for _ in range(count):
            self.ask(*request)
        return (self._total(lambda process: sum(process.cpu_times()[:2])) - before) * 1000 / count

    def megabytes(self):
        return self._total(lambda process: process.memory_info().rss) / 1e6

    def _total(self, measure):
        return sum(map(measure, [self._process, *self._process.children(recursive=True)]))


@contextlib.contextmanager
def moorage(folder, model):
    team = {"agents": {"root": {"model": "scripted/m"}}, "providers": {"scripted": {"base_url": f"{model}/v1"}}}
    (folder / "team.yaml").write_text(yaml.safe_dump(team))
    with serving(folder / "team.yaml", key=KEY) as server:
        yield Subject(server.chat, server.process.pid)


@contextlib.contextmanager
def litellm(program, folder, model):
    route = {"model_name": "root", "litellm_params": {"model": "openai/m", "api_base": f"{model}/v1", "api_key": "k"}}
    (folder / "litellm.yaml").write_text(yaml.safe_dump({"model_list": [route]}))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
    command = [program, "--config", "litellm.yaml", "--host", "127.0.0.1", "--port", str(port)]
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "LITELLM_MASTER_KEY": KEY}
    env["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"  # Else it downloads one.
    headers = {"Authorization": f"Bearer {KEY}"}
    with (
        subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=60, trust_env=False) as client,
    ):

        def ready():
            assert process.poll() is None, "LiteLLM did not start"
            with contextlib.suppress(httpx.TransportError):
                return client.get("/health/liveliness").is_success

        try:
            eventually(ready, 180)
            yield Subject(client, process.pid)
        finally:
            process.terminate()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=200, help="short requests to each server; fewer of the long")
    count = parser.parse_args().requests // ROUNDS
    if not (program := os.environ.get("MOORAGE_LITELLM")):
        sys.exit("Set MOORAGE_LITELLM to the litellm program, from `pip install 'litellm[proxy]'` in its own venv.")
    cases = {
        "CPU ms, a short plain reply": (count, 3, False, 0),
        "CPU ms, a stream of 200 chunks": (max(count // 4, 1), 200, True, 0),
        "CPU ms, a plain reply of 200 chunks": (max(count // 4, 1), 200, False, 0),
        "CPU ms, a short reply to 200 messages": (max(count // 4, 1), 3, False, 200),
    }
    with (
        tempfile.TemporaryDirectory() as folder,
        model_process() as model,
        moorage(Path(folder), model) as ours,
        litellm(program, Path(folder), model) as theirs,
    ):
        print("| | moorage | LiteLLM | ratio |\n| --- | --- | --- | --- |")
        for name, case in cases.items():
            # In turns, so that both meet the same load. The first round warms up.
            rounds = [(ours.cpu_ms(*case), theirs.cpu_ms(*case)) for _ in range(ROUNDS + 1)][1:]
            row(name, *map(statistics.median, zip(*rounds, strict=True)))
        row("Resident MB afterwards", ours.megabytes(), theirs.megabytes())


def row(name, ours, theirs):
    print(f"| {name} | {ours:.1f} | {theirs:.1f} | {ours / theirs:.2f} |", flush=True)


if __name__ == "__main__":
    main()
