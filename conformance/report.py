"""Results for people, and as JUnit XML."""

import re
import textwrap
import xml.etree.ElementTree as xml
from collections.abc import Iterator, Sequence
from pathlib import Path

from moorage.conformance.findings import Fault, Result

_KINDS = ("scenario", "fixture", "fuzz")
_MOST_NAMED = 4
# A server's words stay text: in a terminal these would act, and XML cannot hold most of them.
_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str, key: str | None) -> str:
    text = text.replace(f"Bearer {key}", "Bearer $KEY") if key else text
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def progress(result: Result, done: int, total: int) -> str:
    outcome = "FAIL" if result.faults else "skip" if result.skipped else "ok"
    return f"[{done:>{len(str(total))}}/{total}] {outcome:<4} {result.check.name}"


def summary(results: Sequence[Result]) -> str:
    return "\n".join([*_table(results), *_skips(results), *_failures(results), "", _totals(results)])


def write_junit(results: Sequence[Result], path: Path, key: str | None) -> None:
    root = xml.Element("testsuites", name="moorage conform")
    for api in dict.fromkeys(result.check.api for result in results):
        own = [result for result in results if result.check.api == api]
        _, failed, skipped = _counts(own)
        counts = {"tests": len(own), "failures": failed, "skipped": skipped, "errors": 0}
        suite = xml.SubElement(root, "testsuite", {name: str(count) for name, count in counts.items()}, name=api)
        for result in own:
            check = result.check
            names = {"classname": f"{api} {check.operation}", "name": f"{check.kind}: {check.title}"}
            case = xml.SubElement(suite, "testcase", names, time=f"{result.seconds:.3f}")
            if result.faults:
                failure = xml.SubElement(
                    case, "failure", message=printable(f"Expected {result.faults[0].expected}", key)
                )
                failure.text = printable("\n\n".join(map(_explained, result.faults)), key)
            elif result.skipped:
                xml.SubElement(case, "skipped", message=result.skipped)
            if result.left_out:
                xml.SubElement(case, "system-out").text = "\n".join(f"Left out: {why}" for why in result.left_out)
    xml.indent(root)
    xml.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)


def _counts(results: Sequence[Result]) -> tuple[int, int, int]:
    failed, skipped = sum(bool(each.faults) for each in results), sum(bool(each.skipped) for each in results)
    return len(results) - failed - skipped, failed, skipped


def _totals(results: Sequence[Result]) -> str:
    return "{} passed, {} failed, {} skipped".format(*_counts(results))


def _table(results: Sequence[Result]) -> Iterator[str]:
    for api in dict.fromkeys(result.check.api for result in results):
        rows: dict[str, dict[str, list[Result]]] = {}
        for result in results:
            if result.check.api == api:
                rows.setdefault(result.check.operation, {}).setdefault(result.check.kind, []).append(result)
        lines = [[api, *_KINDS]]
        lines += [[label, *(_cell(row.get(kind, [])) for kind in _KINDS)] for label, row in sorted(rows.items())]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        yield ""
        yield from ("   ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def _cell(results: list[Result]) -> str:
    counted = zip(_counts(results), ("ok", "FAILED", "skipped"), strict=True)
    return ", ".join(f"{count} {word}" for count, word in counted if count) or "-"


def _skips(results: Sequence[Result]) -> Iterator[str]:
    reasons: dict[str, dict[str, None]] = {}
    for result in results:
        for why in filter(None, (result.skipped, *result.left_out)):
            reasons.setdefault(why, {})[result.check.operation] = None
    if reasons:
        yield "\nSkipped, wholly or in part:"
    for why, labels in reasons.items():
        yield f"  - {why} ({', '.join(labels) if len(labels) <= _MOST_NAMED else f'{len(labels)} operations'})"


def _failures(results: Sequence[Result]) -> Iterator[str]:
    for result in results:
        for fault in result.faults:
            yield f"\nFAILED {result.check.name}\n{textwrap.indent(_explained(fault), '  ')}"


def _explained(fault: Fault) -> str:
    came = fault.came.replace("\n", "\\n")
    return f"expected: {fault.expected}\ncame:     {came}\n{fault.curl}"
