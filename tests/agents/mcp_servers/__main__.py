import shutil
import subprocess
from pathlib import Path

from tests.agents.install import ensure
from tests.agents.mcp_servers import SERVERS


def install():
    for name in ("package.json", "package-lock.json"):
        shutil.copy(Path(__file__).with_name(name), SERVERS)
    subprocess.run(["npm", "ci", "--no-audit", "--no-fund", "--loglevel=error"], cwd=SERVERS, check=True)


SERVERS.parent.mkdir(parents=True, exist_ok=True)
ensure(SERVERS, "mcp_servers/package-lock.json", install)
