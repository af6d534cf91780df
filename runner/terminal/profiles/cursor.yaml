# Cursor CLI. Written from captured screens.
type: cursor
programs: ["cursor-agent", "cursor"]

once: {--continue: 0, --resume: 1}

input: '^ ┌─+┐\n │ → .*\n(?: │.*\n)* └─+┘(?:\n.*){0,5}\Z'
busy: 'ctrl\+c to stop|^  [⬡⬢] \w+\.'
interrupt: "\x03"
dialogs:
  - pattern: '^ ┌─+┐\n(?: │ \$ .*\n(?: │.*\n)* └─+┘\n ┌─+┐\n)? │ (?P<title>Run this command\?).*\n(?: │.*\n)+ └─+┘\Z'
    kind: permission
    options:
      - {label: Run, keys: ["y"], decision: allow}
      - {label: Reject, keys: ["\e"], decision: deny}

chrome:
  - '^  [⬡⬢] \w+\.{1,3}(?: +[\d.k]+ tokens)?$'
margin: '^  '
