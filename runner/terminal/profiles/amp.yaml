# Amp. Written from captured screens.
type: amp
programs: ["amp", "@sourcegraph/amp"]

input: '^╭─.*╮\n(?:│.*│\n)+╰─.*╯(?:\n.*){0,2}\Z'
interrupt: "\e"

echo: '  ┃ .*(?:\n  ┃.*)*'
chrome:
  - '^  ✓ Thinking ▶$'
  - '^ {8,}[.:=+*#-]{8,}(?: {4,}|$)' # The animated logo.
margin: '^  '
