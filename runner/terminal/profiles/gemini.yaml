# Gemini CLI
type: gemini
programs: ["gemini", "@google/gemini-cli"]

new_session: {add: [--session-id, "{session}"], unless: [-r, --resume, --session-id, --session-file]}
resume: [--resume, "{session}"]
once: {-r: 1, --resume: 1, --session-id: 1, --session-file: 1, -i: 1, --prompt-interactive: 1}
task:
  switches: [-d, --debug, -s, --sandbox, -y, --yolo, --skip-trust, --screen-reader]
  lists: [-e, --extensions, --policy, --admin-policy, --allowed-tools, --allowed-mcp-server-names,
    --include-directories]
asking:
  arguments: [--approval-mode, default]
  conflicts: '(^| )(-y|--yolo|--approval-mode|--allowed-tools)\b'

input: '^(?:.*\? for shortcuts\n|.*\(esc to cancel.*\n)?(?:─{8,}\n(?:.*\n){1,3}?|╭─+╮\n│) [>!*] .*(?:\n.*)*?\n[▀─╰╯]*\n.*(?:\n.+){0,2}\Z'
busy: '\(esc to cancel'
busy_title: '^[✦✋]'
settle: 0.03
warm_up: 0.3 # The banner can come after the box.

enter_after: 0.05 # An Enter within 40 ms of a paste is a line break.
commands:
  - {pattern: '\A\s*/[\w:.?-]*(\s|\Z)'}
  - {pattern: '\A!', escape: " "}
interrupt: "\e"
answer_after: 0

echo: '(?:▄+\n)? > .*(?:\n   .*)*(?:\n▀+)?'
chrome:
  - '^ [\u2800-\u28ff] .*\(esc to cancel.*'
margin: '^(?:✦ |  )'
failure: '^✕ \[(API Error:(?:.*\n)*?.*)\](?:\n.+)*(?:\n+ℹ .*(?:\n.+)*)?\Z'
sources:
  - file: ${GEMINI_CLI_HOME:-~}/.gemini/tmp/*/chats/session-*-{session8}.jsonl
    text: {when: {type: gemini}, value: content, id: id}
