"""One OpenAPI document, read and checked."""

import importlib.resources
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import jsonschema_rs
import orjson

from moorage.runner.errors import SetupError
from moorage.server import spec_faults
from moorage.server.legacy import legacy_view
from moorage.server.schemas import Json, filler

NAMES = ("agentapi", "chat")
OWN = Path(str(importlib.resources.files("moorage.specs")))


class Spec:
    def __init__(self, path: Path) -> None:
        """Raises `SetupError` with every fault."""
        self.path, self.name = path, path.stem.lower()
        self.document = _read(path)
        self.legacy = legacy_view(self.document)
        faults = [*spec_faults.of_form(self.document, self.legacy)]
        if faults := faults or [*spec_faults.of_meaning(self.name, self.document)]:
            raise SetupError(*dict.fromkeys(f"{path}#{place}: {message}" for place, message in faults))
        server = (self.document.get("servers") or [{"url": ""}])[0]
        try:
            defaults = {name: variable["default"] for name, variable in server.get("variables", {}).items()}
            url = urlsplit(server["url"].format_map(defaults))
            self.port = url.port
        except (LookupError, ValueError) as error:
            raise SetupError(f"{path}#/servers/0/url: this is not a URL ({error}).") from error
        self.base_path = f"/{url.path.strip('/')}".rstrip("/")
        self._encoders: dict[str, Callable[[object], bytes]] = {}

    def validator(self, schema: Any) -> jsonschema_rs.Draft202012Validator:
        whole = {"allOf": [schema], "components": self.document.get("components", {})}
        return jsonschema_rs.Draft202012Validator(whole, mask="the value")

    def encoder(self, name: str) -> Callable[[object], bytes]:
        if name not in self._encoders:
            self._encoders[name] = self.encoder_of(self.document.get("components", {}).get("schemas", {}).get(name))
        return self._encoders[name]

    def encoder_of(self, schema: Any) -> Callable[[object], bytes]:
        if not (fill := filler(self.document, schema, request=False)):
            return orjson.dumps

        def encode(value: object) -> bytes:
            fill(value)
            return orjson.dumps(value)

        return encode


def load(folder: Path | None) -> dict[str, Spec]:
    """Both documents. Where a folder has only one, the other is our own."""
    paths = {path.name.lower(): path for path in folder.glob("*")} if folder else {}
    if folder and not paths.keys() & {f"{name}.json" for name in NAMES}:
        raise SetupError(f"{folder}: no agentapi.json or chat.json is there. Copy them from {OWN}.")
    specs = {}
    faults: list[str] = []
    for name in NAMES:
        try:
            specs[name] = Spec(paths.get(f"{name}.json", OWN / f"{name}.json"))
        except SetupError as error:
            faults += error.args
    if faults:
        raise SetupError(*faults)
    return specs


def _read(path: Path) -> Json:
    try:
        document = orjson.loads(path.read_text("utf-8-sig"))
        orjson.dumps(document)  # It refuses to nest deeper than our walks can recurse.
    except orjson.JSONDecodeError as error:
        raise SetupError(f"{path}:{error.lineno}:{error.colno}: this is not JSON: {error.msg}.") from error
    except UnicodeDecodeError as error:
        raise SetupError(f"{path}: this is not UTF-8; save it as that.") from error
    except (OSError, orjson.JSONEncodeError) as error:
        raise SetupError(f"{path}: {getattr(error, 'strerror', 'it is nested too deeply')}.") from error
    if not isinstance(document, dict) or not str(document.get("openapi")).startswith("3.1."):
        raise SetupError(f"{path}#/openapi: this must be an OpenAPI 3.1 document.")
    return document
