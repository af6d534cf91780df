"""`moorage server`: everything is opened in order here, and closed in reverse."""

import argparse
import asyncio
import contextlib
import gc
import resource
import signal
import tempfile
from pathlib import Path

import orjson
import uvloop

from moorage import __version__
from moorage.handlers.call import Service
from moorage.handlers.metrics import Metrics
from moorage.runner.chats import Chats
from moorage.runner.conversation import DEFAULT
from moorage.runner.errors import SetupError
from moorage.runner.events import Exit
from moorage.runner.family import undertaker
from moorage.runner.pool import Limits, Pool
from moorage.runner.store import Store
from moorage.server import access, agents, dropin, listener, logs, reloading, spec
from moorage.server.api import Api
from moorage.server.edge import Edge
from moorage.server.flags import key
from moorage.server.operation import Terms
from moorage.web.pages import Pages

_DESCRIPTORS = 16384


def main(flags: argparse.Namespace, *, as_agentapi: bool) -> int:
    specs = spec.load(flags.specs)
    if flags.print_openapi:
        print(orjson.dumps(specs["agentapi"].document, option=orjson.OPT_INDENT_2).decode())
        return 0
    if flags.heartbeat < 0.01:
        raise SetupError("--heartbeat is at least 10ms.")
    terms = Terms(key(flags), flags.max_request_size)
    ports = access.ports(flags, specs, keyed=bool(terms.key), as_agentapi=as_agentapi)
    logs.configure(as_json=flags.log_format == "json", level=flags.log_level)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError, OSError):  # The usual 256 or 1,024 are fewer than our subscribers.
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(_DESCRIPTORS, hard % (1 << 63))), hard))
    return uvloop.run(_serve(flags, ports, terms, as_agentapi=as_agentapi))


async def _serve(flags: argparse.Namespace, ports: list[access.Port], terms: Terms, *, as_agentapi: bool) -> int:
    loop = asyncio.get_running_loop()
    stopped: asyncio.Future[Exit | None] = loop.create_future()

    def stop(why: Exit | None = None) -> None:
        if not stopped.done():
            stopped.set_result(why)

    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            loop.add_signal_handler(number, stop)
    async with contextlib.AsyncExitStack() as stack:
        if flags.pid_file:
            stack.enter_context(dropin.pid_file(flags.pid_file))
        service = _open_service(flags, terms, stack)
        pool = service.pool
        sockets = [stack.enter_context(listener.bind(port.host, port.number)) for port in ports]
        opening = dropin.Opening(flags, pool)
        loop.add_signal_handler(signal.SIGUSR1, opening.save)

        def exited(name: str, event: Exit) -> None:
            if not pool.proven or (as_agentapi and name == DEFAULT):
                stop(event)

        pool.on_exit = exited
        for port, socket in zip(ports, sockets, strict=True):
            api = Api(port.spec, service, terms)
            await stack.enter_async_context(listener.listening(_application(api, port, flags), socket))
            if flags.reload:
                stack.callback(asyncio.create_task(reloading.watch(api)).cancel)
        stack.push_async_callback(pool.close)
        default = pool.find(DEFAULT)
        if ports[0].spec.name == "agentapi" or default.opening:
            await default.start()
        else:
            pool.probe()
        _announce(pool, {port.spec: listener.url(socket) for port, socket in zip(ports, sockets, strict=True)}, terms)
        gc.freeze()  # What start-up made lives on, and would only lengthen each collection.
        why = await stopped
        saved = opening.save() if pool.proven else True
    if why and (why.code or not pool.proven):
        raise SetupError(why.message if pool.proven else f"The agent ended before it was ready. {why.message}")
    return 0 if saved else 1


def _open_service(flags: argparse.Namespace, terms: Terms, stack: contextlib.AsyncExitStack) -> Service:
    scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="moorage-", ignore_cleanup_errors=True)))
    stack.enter_context(undertaker(scratch))
    workplace = agents.workplace(scratch, flags.working_dir, flags.env_from_file, flags.safety, terms.key)
    agent = agents.agent(flags, workplace)
    store = stack.enter_context(contextlib.closing(Store(flags.db))) if flags.db else None
    capacity = flags.max_agents or agent.capacity
    pool = Pool(
        agent, Limits(capacity, flags.max_idle_runtimes, flags.conversations_max, flags.conversation_ttl), store
    )
    return Service(pool, Chats(pool, flags.request_timeout), workplace.uploads, Metrics(pool), flags.heartbeat)


def _application(api: Api, port: access.Port, flags: argparse.Namespace) -> Edge:
    pages = Pages(
        api,
        document=lambda: api.spec.document,
        base_path=lambda: api.spec.base_path,
        chat_base_path=flags.chat_base_path if port.spec.name == "agentapi" else None,
        frame_origins=port.origins,
    )
    return Edge(pages, api, port.guard)


def _announce(pool: Pool, urls: dict[spec.Spec, str], terms: Terms) -> None:
    bases = {served.name: url + served.base_path for served, url in urls.items()}
    lines = [f"moorage {__version__} serves {', '.join(pool.agent.models)}"]
    if "agentapi" in bases:
        lines += [f"  AgentAPI  {bases['agentapi']}", f"  Page      {next(iter(urls.values()))}/chat"]
        target, body = f"{bases['agentapi']}/message", '{"type": "user", "content": "hello"}'
    if "chat" in bases:
        lines.append(f"  Chat API  {bases['chat']}/v1")
        target, body = f"{bases['chat']}/v1/chat/completions", '{"messages": [{"role": "user", "content": "hello"}]}'
    key = ' -H "Authorization: Bearer $KEY"' if terms.key else ""
    lines.append(f"Try it:\n  curl {target}{key} -H 'Content-Type: application/json' -d '{body}'")
    print("\n".join(lines), flush=True)
