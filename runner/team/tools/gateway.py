"""`ref: docker:NAME`: a server of Docker's MCP catalogue, run by Docker's gateway."""

import contextlib
import json
import tempfile
from dataclasses import replace
from pathlib import Path

from moorage.runner.team.bench import Bench
from moorage.runner.team.tools.tool import ToolError
from moorage.runner.team.toolsets import Server

CATALOG = "https://desktop.docker.com/mcp/catalog/v3/catalog.yaml"


async def from_catalog(server: Server, bench: Bench, stack: contextlib.AsyncExitStack) -> Server:
    """The program or the address that the name stands for. The files with its secrets last as long as `stack`."""
    name, workplace = server.docker, bench.team.workplace
    url = workplace.environment.get("MOORAGE_MCP_CATALOG", CATALOG)
    if not bench.clients.catalog:  # Only the catalogue says which variable holds which secret.
        response = await bench.clients.http.get(f"{url.removesuffix('.yaml')}.json", follow_redirects=True)
        bench.clients.catalog = response.raise_for_status().json()["registry"]
    if (entry := bench.clients.catalog.get(name)) is None:
        raise ToolError("it is not in Docker's MCP catalogue")
    if entry.get("type") == "remote":
        return replace(server, url=entry["remote"]["url"], sse=entry["remote"].get("transport_type") == "sse")
    known = {**bench.team.tool_environment, **server.env}
    lines = []
    for secret in entry.get("secrets") or ():
        if not (value := server.env.get(secret["name"]) or known.get(secret["env"])):
            raise ToolError(f"it needs the variable {secret['env']}; set it, or pass it in the toolset's 'env'")
        if "\n" in value.strip():
            raise ToolError(f"the gateway cannot take a value of several lines for {secret['env']}")
        lines.append(f"{secret['name']}={value.strip()}")
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=workplace.scratch)))
    secrets, config = folder / "secrets", folder / "config.yaml"
    secrets.write_text("\n".join(lines))
    config.write_text(json.dumps({name: server.config}))
    flags = ("--servers", name, "--catalog", url, "--secrets", str(secrets), "--config", str(config))
    return replace(server, command=(*server.command, "mcp", "gateway", "run", *flags))
