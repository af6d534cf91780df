"""What /metrics counts, and each turn's log line."""

import logging
import time

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from moorage.runner.pool import Pool
from moorage.runner.turn import Turn

_SECONDS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900, 3600)

logger = logging.getLogger("moorage.turn")


class Metrics:
    def __init__(self, pool: Pool) -> None:
        self.registry = registry = CollectorRegistry()
        self.subscribers = 0
        self._turns = Counter("moorage_turns", "Turns that have ended.", ["outcome"], registry=registry)
        self._tokens = Counter("moorage_tokens", "Tokens that agents counted.", ["kind"], registry=registry)
        self._duration = Histogram("moorage_turn_seconds", "How long turns took.", buckets=_SECONDS, registry=registry)
        self._first_text = Histogram(
            "moorage_first_text_seconds", "From a prompt to its first text.", buckets=_SECONDS, registry=registry
        )
        for outcome in ("stop", "length", "interrupted", "failed"):
            self._turns.labels(outcome)
        self._prompt, self._completion = self._tokens.labels("prompt"), self._tokens.labels("completion")
        for name, meaning, read in (
            ("agents", "Running agents, spares included.", lambda: pool.berths.taken),
            ("conversations", "Conversations in memory.", lambda: sum(1 for _ in pool)),
            ("waiting_approvals", "Open questions.", lambda: sum(1 for each in pool if each.approval)),
            ("subscribers", "Open event streams.", lambda: self.subscribers),
        ):
            Gauge(f"moorage_{name}", meaning, registry=registry).set_function(read)
        pool.on_turn = self._count

    def _count(self, turn: Turn) -> None:
        seconds = time.monotonic() - turn.began
        self._turns.labels(turn.outcome).inc()
        self._duration.observe(seconds)
        if turn.first_text:
            self._first_text.observe(turn.first_text - turn.began)
        if turn.usage:
            self._prompt.inc(max(0, turn.usage.prompt_tokens))
            self._completion.inc(max(0, turn.usage.completion_tokens))
        logger.info("turn", {"request": turn.request, "outcome": turn.outcome, "ms": round(seconds * 1000, 1)})
