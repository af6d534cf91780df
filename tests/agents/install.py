"""Install the pinned agents: `python -m tests.agents.install`. It does nothing when they are there."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
FOLDER = Path(os.environ.get("MOORAGE_AGENTS") or HERE.parents[1] / ".cache/agents").absolute()
NPM, AIDER = FOLDER / "npm", FOLDER / "aider"


def install_npm():
    for name in ("package.json", "package-lock.json"):
        shutil.copy(HERE / name, NPM)
    subprocess.run(["npm", "ci", "--no-audit", "--no-fund", "--loglevel=error"], cwd=NPM, check=True)


def install_aider():
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--python", ">=3.11,<3.13", AIDER], check=True)
    python = AIDER / "bin/python"
    subprocess.run([*uv, "pip", "sync", "--compile-bytecode", "--python", python, HERE / "aider.txt"], check=True)


def ensure(folder, pins, install):
    digest = hashlib.sha256((HERE / pins).read_bytes()).hexdigest()
    stamp = folder / "pins.sha256"
    if stamp.exists() and stamp.read_text() == digest:
        return
    print(f"Installing {pins} into {folder}", flush=True)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    install()
    stamp.write_text(digest)


def main():
    FOLDER.mkdir(parents=True, exist_ok=True)
    with (FOLDER / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        ensure(NPM, "package-lock.json", install_npm)
        ensure(AIDER, "aider.txt", install_aider)


if __name__ == "__main__":
    main()
