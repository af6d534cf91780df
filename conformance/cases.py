"""The requests that schemathesis makes up for an operation."""

import contextlib
import random
import re
from typing import Any

import hypothesis
from schemathesis import APIOperation, Case, GenerationMode

from moorage.conformance.documents import objects
from moorage.conformance.harmless import HELLO, is_raw

# Hypothesis borrows strings from loaded source files, ours among them. The demo would obey these, as it should.
_DEMO_COMMAND = re.compile(r"^\s*(wait \S+|ask|fail|crash)\s*$", re.IGNORECASE | re.MULTILINE)


def generate(operation: APIOperation[Any, Any, Any, Any], seed: int, examples: int) -> list[Case[Any]]:
    """Each bound, type, field and method in turn, then random valid and invalid requests."""
    schema, modes = operation.schema, list(GenerationMode)
    cases = list(
        schema.iter_coverage_cases(operation, generation_modes=modes, generation_config=schema.config.generation)
    )
    random.Random(seed).shuffle(cases)  # Where turns are rationed, each seed spends them on others.
    for mode in modes if examples else ():

        @hypothesis.seed(seed)
        @hypothesis.settings(
            max_examples=examples,
            phases=[hypothesis.Phase.generate],
            database=None,
            deadline=None,
            derandomize=False,
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(operation.as_strategy(generation_mode=mode))
        def keep(case: Case[Any]) -> None:
            cases.append(case)

        with contextlib.suppress(hypothesis.errors.Unsatisfiable):  # What takes no input has no invalid input.
            keep()
    for case in cases[len(cases) // 8 :]:
        _end_with_a_prompt(case)
    cases.sort(key=lambda case: is_raw(case.body))  # Keys may begin a turn at any moment, so no message follows them.
    return [case for case in cases if not _commands_the_demo(case.body)]


def _end_with_a_prompt(case: Case[Any]) -> None:
    """Few random histories end with a user's words. The refusal of the rest would hide every other fault in them."""
    if isinstance(case.body, dict) and isinstance(messages := case.body.get("messages"), list) and messages:
        case.body = case.body | {"messages": [*messages, {"role": "user", "content": HELLO}]}


def _commands_the_demo(body: Any) -> bool:
    texts = (node.get(field) for node in objects(body) for field in ("content", "text"))
    return any(isinstance(text, str) and _DEMO_COMMAND.search(text) for text in texts)
