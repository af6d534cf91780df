# A lead that has a change reviewed and tested. Reading the diff and running the tests need no approval.
#   moorage server examples/review.yaml
models:
  careful:
    provider: anthropic
    model: claude-sonnet-5-5
    thinking_budget: high
  quick:
    provider: anthropic
    model: claude-haiku-4-5
    thinking_budget: none

agents:
  root:
    model: careful
    description: Leads a code review
    instruction: |
      Have the reviewer read the uncommitted change, and the tester run the tests.
      Report what must be fixed, the most serious first. Leave out matters of taste.
    sub_agents: [reviewer, tester]
    fallback: {models: [quick]}
    commands:
      review: Review the uncommitted change.

  reviewer:
    model: careful
    description: Finds faults in a change
    instruction: Read `git diff HEAD` and the code around it. For each fault, give the input that shows it.
    toolsets:
      - {type: filesystem, tools: [read_file, search_files_content]}
      - {type: shell, tools: [shell]}

  tester:
    model: quick
    description: Runs the tests
    instruction: Run `make test`, with a timeout of 600 seconds, and quote each failure.
    toolsets:
      - {type: shell, tools: [shell]}

permissions:
  allow: ["shell:cmd=git diff HEAD", "shell:cmd=make test"]
  deny: ["shell:cmd=git push*", "read_file:path=*.env"]
