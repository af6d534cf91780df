"""The tokens of one turn."""

from moorage.runner.events import Usage


class Meter:
    def __init__(self, *, cumulative: bool) -> None:
        self._cumulative = cumulative
        self._before = Usage(0, 0)

    def read(self, reported: object) -> Usage | None:
        """What a prompt's result adds, if it counts anything."""
        usage = _usage(reported)
        if usage and self._cumulative:
            before, self._before = self._before, usage
            added = usage.prompt_tokens - before.prompt_tokens, usage.completion_tokens - before.completion_tokens
            if min(added) >= 0:  # Or else the agent has begun to count anew.
                usage = Usage(*added)
        return None if usage == Usage(0, 0) else usage


def _usage(reported: object) -> Usage | None:
    counts = {k: v for k, v in reported.items() if type(v) is int and v >= 0} if isinstance(reported, dict) else {}
    if "inputTokens" not in counts or "outputTokens" not in counts:
        return None
    read, written = counts["inputTokens"], counts["outputTokens"]
    # OpenAI's counts include cached and reasoning tokens. Some agents leave them out of all but the total.
    apart = max(0, counts.get("totalTokens", 0) - read - written)
    cached = min(apart, counts.get("cachedReadTokens", 0) + counts.get("cachedWriteTokens", 0))
    return Usage(read + cached, written + apart - cached)
