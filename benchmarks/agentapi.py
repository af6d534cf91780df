"""moorage beside AgentAPI, whose program MOORAGE_AGENTAPI names: `python -m benchmarks.agentapi [PART…]`. Linux only.

costs    a line program: overhead, delay, idle cost, long output, requests a second, memory and start-up
agents   overhead a turn on the real agents
spare    the first reply of a new chat on Claude Code
truth    false `stable`s, and lost or changed prompts and replies; it takes long, so it runs only when named
"""

import argparse
import os
import sys

from benchmarks import agentapi_agents, agentapi_costs, agentapi_spare, agentapi_truth
from benchmarks.agentapi_servers import OURS, THEIRS
from tests.agents import install, offline
from tests.agents.setups import AGENTS

PARTS = {
    "costs": agentapi_costs.report,
    "agents": agentapi_agents.report,
    "spare": agentapi_spare.report,
    "truth": agentapi_truth.report,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["costs", "agents", "spare"], metavar="PART")
    parser.add_argument("--agents", nargs="+", choices=AGENTS, default=list(AGENTS))
    parser.add_argument("--our-turns", type=int, default=15, help="for a median (default: %(default)s)")
    parser.add_argument("--their-turns", type=int, default=3, help="fewer, as each takes seconds (default: 3)")
    parser.add_argument("--idle", type=float, default=10, help="seconds (default: %(default)s)")
    parser.add_argument("--truth-turns", type=int, default=100)
    parser.add_argument("--minutes", type=float, default=11, help="after which truth starts no turn (default: 11)")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    options.turns = {OURS: options.our_turns, THEIRS: options.their_turns}
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    if not os.access(os.environ.get("MOORAGE_AGENTAPI", ""), os.X_OK):
        parser.error("set MOORAGE_AGENTAPI to the path of AgentAPI's program")
    if not offline.is_offline():
        if options.parts != ["costs"]:
            install.main()
        offline.main([sys.executable, "-m", __spec__.name, *sys.argv[1:]])
    for part in options.parts:
        PARTS[part](options)


if __name__ == "__main__":
    main()
