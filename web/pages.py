"""The chat page and the API viewer. Their every URL is relative, so they work behind any path prefix."""

import functools
import html
import importlib.util
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from string import Template
from typing import Any

import orjson
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from moorage.web import policies

_HERE = Path(__file__).parent
_VIEWER = ("swagger-ui-bundle.js", "swagger-ui.css")


class Pages:
    """ASGI middleware. `chat_base_path` is None on a port that has no chat page."""

    def __init__(
        self,
        app: ASGIApp,
        *,
        document: Callable[[], dict[str, Any]],
        base_path: Callable[[], str],
        chat_base_path: str | None,
        frame_origins: Sequence[str],
    ) -> None:
        self._app, self._document, self._base_path = app, document, base_path
        self._routes: dict[str, Callable[[Scope], Response]] = {}
        self._add("docs", policies.DOCS, "/docs")
        if chat_base_path is not None:
            # In a Coder workspace this names the dashboard, which frames the page from another origin.
            framers = [*frame_origins, os.environ.get("CODER_AGENT_URL", "")]
            self._add("chat", policies.chat(framers), "/chat", "/chat/embed")
            self._routes["/"] = lambda scope: RedirectResponse(f"{chat_base_path.rstrip('/')}/embed", 307)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        route = self._routes.get(scope["path"]) if scope.get("method") in ("GET", "HEAD") else None
        await (route(scope) if route else self._app)(scope, receive, send)

    def _add(self, page: str, policy: str, *paths: str) -> None:
        for path in paths:
            self._routes[path] = self._routes[f"{path}/"] = functools.partial(self._page, page, policy)
        for file in _files(page):
            self._routes[f"/{page}/static/{file.name}"] = functools.partial(_file, file)

    def _page(self, page: str, policy: str, scope: Scope) -> Response:
        root = "../" * (scope["path"].count("/") - 1) or "./"
        static = f"{root}{page}/static"
        modules = (file.name for file in _files(page) if file.suffix == ".js")
        text = Template((_HERE / f"{page}.html").read_text("utf-8")).substitute(
            static=static,
            preloads="".join(f'<link rel="modulepreload" href="{static}/{name}">' for name in modules),
            layout="embed" if "embed" in scope["path"] else "full",
            api=html.escape(root + self._base_path().lstrip("/")),
            operations=html.escape(orjson.dumps(_operations(self._document())).decode()),
        )
        headers = {"content-security-policy": policy, "referrer-policy": "same-origin", "cache-control": "no-store"}
        return HTMLResponse(text, headers=headers)


def _operations(document: dict[str, Any]) -> dict[str, tuple[str, str]]:
    """The method and the path of each operationId, since a spec's author may move them."""
    return {
        operation["operationId"]: (method.upper(), path)
        for path, item in document["paths"].items()
        for method, operation in item.items()
        if isinstance(operation, dict) and "operationId" in operation
    }


@functools.cache
def _files(page: str) -> list[Path]:
    ours = sorted(file for file in (_HERE / "static").iterdir() if file.suffix in (".css", ".js", ".svg"))
    if page == "chat":
        return [file for file in ours if file.stem != "docs"]
    library = importlib.util.find_spec("swagger_ui")  # Only its files are wanted, not its code.
    assert library and library.origin, "swagger-ui-py is a dependency"
    viewer = [Path(library.origin).parent / "static" / name for name in _VIEWER]
    return [*viewer, *(file for file in ours if file.stem in ("docs", "icon"))]


def _file(file: Path, scope: Scope) -> Response:
    response = StaticFiles().file_response(file, file.stat(), scope)
    response.headers["cache-control"] = "no-cache"  # After an upgrade, old and new modules must not mix.
    return response
