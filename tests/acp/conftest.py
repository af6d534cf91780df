import contextlib
import os

import pytest

from moorage.runner.acp.agent import AcpAgent
from tests.acp import SCRIPTED
from tests.driving import driving, workplace


@pytest.fixture
async def launch(tmp_path):
    """Starts the scripted agent with these flags. The driver's `first` is the event that ended its start."""
    async with contextlib.AsyncExitStack() as stack:

        async def launch(*flags, command=SCRIPTED, safety=None, environment=os.environ, **fields):
            agent = AcpAgent([*command, *map(str, flags)], workplace(tmp_path, safety, environment), type="custom")
            driver = await stack.enter_async_context(driving(agent, **fields))
            [driver.first] = await driver.until()
            return driver

        yield launch


@pytest.fixture
async def agent(launch):
    return await launch()
