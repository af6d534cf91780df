"""Shell commands: the model's own, its background jobs, and the scripts that a team file defines."""

import functools
import json
from pathlib import Path
from typing import Any

from moorage.runner.team.bench import Bench
from moorage.runner.team.scripts import Script
from moorage.runner.team.tools import processes
from moorage.runner.team.tools.processes import Command
from moorage.runner.team.tools.tool import Tool, ToolError
from moorage.runner.team.toolsets import Toolset

MAX_JOBS = 32
"""A conversation remembers this many; the oldest that has ended makes room."""
SCRIPT_PATIENCE = 600


class Shell:
    def __init__(self, toolset: Toolset, bench: Bench) -> None:
        self._toolset, self._bench, self._jobs = toolset, bench, bench.jobs

    async def shell(self, cmd: str, cwd: str = ".", timeout: float = 0) -> str:  # noqa: ASYNC109
        return _outcome(*await processes.run(cmd, self._folder(cwd), self._toolset.env, self._bench, timeout or 30))

    async def run_background_job(self, cmd: str, cwd: str = ".") -> str:
        if len(self._jobs) == MAX_JOBS:
            if not (ended := next((id for id, job in self._jobs.items() if not job.running), None)):
                raise ToolError(f"{MAX_JOBS} jobs are running. Stop one first.")
            del self._jobs[ended]
        id = f"job_{max((int(id[4:]) for id in self._jobs), default=0) + 1}"
        self._jobs[id] = Command(cmd, self._folder(cwd), self._toolset.env, self._bench)
        return f"Started {id}."

    async def list_background_jobs(self) -> str:
        return "\n".join(map(self._state, self._jobs)) or "There are no jobs."

    async def view_background_job(self, job_id: str) -> str:
        return await self.wait_background_job(job_id, 0)

    async def wait_background_job(self, job_id: str, timeout: float = 60) -> str:  # noqa: ASYNC109
        job = self._job(job_id)
        await job.wait(timeout)
        return f"{self._state(job_id)}\n{job.output}"

    async def stop_background_job(self, job_id: str) -> str:
        await self._job(job_id).end()
        return self._state(job_id)

    def scripts(self) -> list[Tool]:
        return [
            Tool(name, script.description, script.parameters, functools.partial(self._script, script))
            for name, script in self._toolset.scripts.items()
        ]

    async def _script(self, script: Script, arguments: dict[str, Any]) -> str:
        # Arguments travel as variables, so no text of the model's is read as shell syntax. One that was left out is
        # emptied, lest a variable of the same name show through.
        values = dict.fromkeys(script.parameters["properties"].keys() - script.env.keys(), "")
        values |= {name: value if isinstance(value, str) else json.dumps(value) for name, value in arguments.items()}
        env = {**script.env, **values}
        return _outcome(*await processes.run(script.command, script.folder, env, self._bench, SCRIPT_PATIENCE))

    def _folder(self, name: str) -> Path:
        if not (folder := self._bench.policy.locate(name)).is_dir():
            raise ToolError(f"{name} is not a folder.")
        return folder

    def _job(self, id: str) -> Command:
        if id not in self._jobs:
            raise ToolError(f"There is no job {id!r}.")
        return self._jobs[id]

    def _state(self, id: str) -> str:
        job = self._jobs[id]
        state = "running" if job.running else "stopped" if job.code is None else f"exit code {job.code}"
        return f"{id} ({state}): {job.line}"


def _outcome(succeeded: bool, output: str) -> str:
    if not succeeded:
        raise ToolError(output)
    return output
