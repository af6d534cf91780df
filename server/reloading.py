"""`--reload`: applying a spec when it is saved."""

import asyncio
import logging
from pathlib import Path

from moorage.runner.errors import SetupError
from moorage.server.api import Api
from moorage.server.spec import Spec

logger = logging.getLogger(__name__)


async def watch(api: Api) -> None:
    """Polling one file sees every way that editors save, on every file system."""
    path, seen = api.spec.path, None
    while True:
        if (version := _version(path)) != seen:
            seen = version
            try:
                if (spec := Spec(path)).document != api.spec.document:
                    api.serve(spec)
                    logger.warning("%s is reloaded.", path)
            except SetupError as error:
                logger.error("The last good spec still serves.\n%s", error)
        await asyncio.sleep(0.2)


def _version(path: Path) -> tuple[int, ...]:
    try:
        stat = path.stat()
    except OSError:
        return ()
    return stat.st_ino, stat.st_size, stat.st_ctime_ns
