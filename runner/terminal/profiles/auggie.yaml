# Auggie. Written from captured screens.
type: auggie
programs: ["auggie", "@augmentcode/auggie"]

once: {-c: 0, --continue: 0, -r: 1, --resume: 1, -i: 1, --instruction: 1, --instruction-file: 1}

input: '^╭─+╮\n│ › .*\n(?:│.*\n)*╰─+╯(?:\n.*){0,2}\Z'
busy: '^ [\u2800-\u28ff] .*esc to interrupt\)'
interrupt: "\e"

echo: '(?: ─+\n)? › .*(?:\n   .*)*'
chrome:
  - '^ [\u2800-\u28ff] .*esc to interrupt\)$'
margin: '^ (?:» |  )'
