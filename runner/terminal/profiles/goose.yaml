# goose. Written from captured screens.
type: goose
programs: ["goose"]

once: {-r: 0, --resume: 0, -n: 1, --name: 1, --session-id: 1, --history: 0, -t: 1, --text: 1}

input: '^\( O\)>.*\Z'
interrupt: "\x03"
chrome:
  - '^Context: [●○]+ .*'
  - '^[◐◓◑◒] .*'
