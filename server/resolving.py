"""Finding the handler of an operationId."""

import functools
import importlib
import inspect
import pkgutil
from collections.abc import Awaitable, Callable
from typing import Any, TypeAlias

import inflection

import moorage.handlers
from moorage.handlers.call import Call

Handler: TypeAlias = Callable[[Call[Any]], Awaitable[Any]]


@functools.cache
def handlers() -> dict[str, Handler]:
    found = pkgutil.iter_modules(moorage.handlers.__path__, "moorage.handlers.")
    return {
        name: function
        for module in found
        for name, function in vars(importlib.import_module(module.name)).items()
        if inspect.iscoroutinefunction(function)
        and not name.startswith("_")
        and list(inspect.signature(function).parameters) == ["call"]
    }


def handler_name(operation_id: str) -> str:
    return inflection.underscore(operation_id)


def resolve(operation_id: str) -> Handler:
    return handlers()[handler_name(operation_id)]
