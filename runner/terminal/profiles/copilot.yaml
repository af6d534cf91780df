# GitHub Copilot CLI
type: copilot
programs: ["copilot", "@github/copilot"]

# It reports progress only to terminals that it knows, and ours is Ghostty's emulator.
environment: {TERM_PROGRAM: ghostty, TERM_PROGRAM_VERSION: "1.2.0"}
new_session: {add: [--session-id, "{session}"], unless: [--continue, -r, --resume, --session-id, --connect]}
resume: ["--resume={session}"]
once: {--continue: 0, -r: 1, --resume: 1, --session-id: 1, --connect: 1, -i: 1, --interactive: 1, -n: 1, --name: 1}
asking:
  conflicts: '(^| )(--allow-all\S*|--allow-tool|--yolo|--autopilot|--assisted-approval)|^COPILOT_ALLOW_ALL=(?!false|0|$)'

input: '^(?: [~/].*\n)?(?: ?╭?─{8,}╮?\n(?: │ )?[❯>!](?! \d\. )|╻▄+\n┃).*\n(?:.*\n)*? ?[╰╹]?[─▀]{8,}╯?(?:\n.*){0,3}\Z'
busy: '^ . Working\b'
settle: 0.03
warm_up: 0.3

enter_after: 0
commands:
  - {pattern: '\A\s*!'}
  - {pattern: '\A\s*/[\w:.-]*(\s|\Z)'}
interrupt: "\e"
answer_after: 0

echo: '(?: ▄+\n)? {1,2}❯ .*(?:\n   .*)*(?:\n ▀+)?'
chrome:
  - '^ [ \[]Current[ \]]  Sessions .*'
  - '(?<! ) *┃$'
margin: '^ (?:● |  )'
failure: '^ ✗ (\d{3} .*(?:\n.+)*)\Z'
sources:
  - file: ${COPILOT_HOME:-~/.copilot}/session-state/{session}/events.jsonl
    text: {when: {type: assistant.message, data.parentToolCallId: null}, value: data.content}
    failure: {when: {type: session.error}, value: data.message}
    end: {when: {type: assistant.message, data.toolRequests: null, data.parentToolCallId: null}}
