# The agent behind --demo.
type: demo
asking: {}
input: '^demo> ?\Z'
settle: 0
enter_after: 0
answer_after: 0
commands: []
interrupt: "\e"
streams: true
