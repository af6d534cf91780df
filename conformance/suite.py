"""All the checks, in the order in which they run."""

import argparse
import tempfile
from collections.abc import Iterator, Mapping

from hypothesis.configuration import set_hypothesis_home_dir

from moorage.conformance import documents, replay, report
from moorage.conformance.findings import CannotStart, Check, Result, perform
from moorage.conformance.fuzz import Effort, Fuzzer
from moorage.conformance.scenarios import agentapi, chat, edge
from moorage.conformance.target import Target, Terms

_SCENARIOS = {"agentapi": agentapi.SCENARIOS, "chat": chat.SCENARIOS}


def checks(targets: Mapping[str, Target], effort: Effort) -> Iterator[Check]:
    for api, target in targets.items():
        for scenario in (*_SCENARIOS[api], *edge.scenarios(api)):
            yield from scenario.checks(target)
    yield from replay.checks(targets)
    # Last, since made-up keys may leave an agent in any state.
    for target in targets.values():
        yield from Fuzzer(target, effort).checks()


def run(flags: argparse.Namespace, urls: Mapping[str, str], terms: Terms, *, own: bool) -> bool:
    """Print the progress and the results. True if no check failed."""
    targets = {api: Target(api, url, documents.load(api, flags.specs), terms, own=own) for api, url in urls.items()}
    for api, target in targets.items():
        print(f"{api} at {target.url}: held to the contract{' and its additions' if target.extended else ''}")
    print(f"Seed {flags.seed}. {'Everything is' if terms.unsafe else 'Only harmless requests are'} sent.\n")
    every = checks(targets, Effort(flags.seed, flags.examples, flags.turns))
    chosen = [check for check in every if flags.only.lower() in check.name.lower()]
    if not chosen:
        raise CannotStart(f"No check has {flags.only!r} in its name.")
    results: list[Result] = []
    with tempfile.TemporaryDirectory(prefix="moorage-conform-") as cache:
        set_hypothesis_home_dir(cache)  # It would leave a folder wherever the command is run.
        try:
            for check in chosen:
                results.append(perform(check))
                print(report.progress(results[-1], len(results), len(chosen)), flush=True)
        finally:  # What was found before a server went away is worth having.
            set_hypothesis_home_dir(None)
            print(report.printable(report.summary(results), terms.key))
            if flags.junit:
                report.write_junit(results, flags.junit, terms.key)
    return not any(result.faults for result in results)
