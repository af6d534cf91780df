# Amazon Q Developer CLI. Written from captured screens.
type: amazonq
programs: ["q"]

once: {-r: 0, --resume: 0}

input: '^(?:\[[\w-]+\] )?!?> ?\Z'
busy: '^[\u2800-\u28ff] Thinking'
interrupt: "\x03"
dialogs:
  - pattern: '^(?P<title>Allow this action\?) .*\s+(?:.*\s+)?!?> ?\Z'
    kind: permission
    options:
      - {label: "Yes", keys: ["y\r"], decision: allow}
      - {label: "No", keys: ["n\r"], decision: deny}
      - {label: Trust this tool for the session, keys: ["t\r"]}

chrome:
  - '^[\u2800-\u28ff] Thinking.*'
margin: '^> '
