"""Install the pinned clients into `.cache/clients`, each language on first use."""

import fcntl
import shutil
import subprocess
import sys
from pathlib import Path

from tests.agents.install import ensure

HERE = Path(__file__).parent
FOLDER = HERE.parents[1] / ".cache/clients"


def run(*command, **options):
    """What the command wrote to standard output. It must succeed."""
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command} exited with {done.returncode}:\n{done.stdout}\n{done.stderr}"
    return done.stdout


def python(folder):
    uv = (sys.executable, "-m", "uv")
    run(*uv, "venv", "--python", sys.executable, folder)
    run(*uv, "pip", "sync", "--python", folder / "bin/python", HERE / "python/requirements.txt")


def node(folder):
    """The clients need Node 22, so that is one of the packages."""
    for name in ("package.json", "package-lock.json"):
        shutil.copy(HERE / "node" / name, folder)
    run("npm", "ci", "--no-audit", "--no-fund", cwd=folder)


def go(folder):
    run("go", "build", "-o", folder, "tool", cwd=HERE / "go")


PINS = {python: "python/requirements.txt", node: "node/package-lock.json", go: "go/go.sum"}


def installed(language):
    folder = FOLDER / language.__name__
    FOLDER.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        ensure(folder, HERE / PINS[language], lambda: language(folder))
    return folder
