"""The package as users get it. Its dependencies are borrowed from this environment, so nothing is downloaded."""

import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from tests.serving import serving

ROOT = Path(__file__).parent.parent


def run(*command, **options):
    subprocess.run(list(map(str, command)), check=True, **options)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy of the checkout, since a build leaves files behind."""
    ignored = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "tests", "docs")
    return shutil.copytree(ROOT, tmp_path_factory.mktemp("source") / "moorage", symlinks=True, ignore=ignored)


def install(folder, package):
    uv = [sys.executable, "-m", "uv", "pip", "install", "--python", sys.executable, "--offline", "--no-cache"]
    run(*uv, "--no-deps", "--no-build-isolation", "--target", folder / "ours", package)
    # -S keeps the checkout's own editable install out of sight.
    paths = [str(folder / "ours"), sysconfig.get_path("purelib")]
    launch = f"import sys; sys.path[:1] = {paths}; from moorage.server.cli import main; sys.exit(main())"
    return sys.executable, "-S", "-c", launch


def test_the_wheel_holds_one_whole_package_and_serves_a_turn(source, tmp_path):
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, source)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    package = source / "src" / "moorage"
    files = (path for top in package.iterdir() for path in (top.rglob("*") if top.is_dir() else [top]))
    assert packed == {f"moorage/{path.relative_to(package)}" for path in files if path.is_file()}
    with serving("--", sys.executable, "-qi", program=install(tmp_path, wheel)) as server:
        server.turn("x = 6")
        assert server.turn("x * 7") == "42"
        assert server.api.get("/chat").status_code == 200


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_git_url_installs(source, tmp_path):
    git = ["git", "-C", source, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for command in ("init -q", "add .", "commit -qm all"):
        run(*git, *command.split())
    program = install(tmp_path, f"git+{source.as_uri()}")
    assert subprocess.check_output([*program, "check"], text=True).startswith(f"{tmp_path}/ours/moorage/specs/")
