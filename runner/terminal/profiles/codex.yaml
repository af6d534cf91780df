# OpenAI Codex CLI
type: codex
programs: ["codex", "@openai/codex"]

arguments:
  # The alternate screen loses the start of a long reply, and the daemon would be shared by all conversations.
  - {add: [--no-alt-screen], unless: [--no-alt-screen]}
  - {add: [--no-daemon], unless: [--no-daemon, --remote, --cloud]}
resume: [resume, "{session}"]
once: {--last: 0, --all: 0, -i: 9, --image: 9}
task:
  switches: [--oss, --search, --no-alt-screen, --no-daemon, --full-auto, --yolo, --approve-for-me, --strict-config,
    --dangerously-bypass-approvals-and-sandbox, --dangerously-bypass-hook-trust, --worktree, --cloud]
asking:
  arguments: [--sandbox, read-only, --ask-for-approval, on-request]
  conflicts: '(^| )(-a|-s|--ask-for-approval|--sandbox|--full-auto|--yolo|--approve-for-me|--dangerously-bypass-app\S*)\b'

input: '^(?:─{8,}\n)?[›!](?: (?!\d\. ).*)?(?:\n(?:  .*)?)*?\n─*\n.+(?:\n.+){0,2}\Z'
busy: '(?i)(esc|ctrl.c) to interrupt'
settle: 0.015
warm_up: 3 # The box is drawn before it has loaded, and before the dialogs that may come first.

enter_after: 0
commands:
  - {pattern: '\A[/!]', escape: " "}
interrupt: "\e"
answer_after: 0.3
dialogs:
  - {pattern: '^  (?P<title>Would you like to .*\?)$', kind: permission}

echo: '› .*(?:\n  .*)*'
chrome:
  - '^• ?Call(?:ed|ing)\s+(?:└ )?(?i:coder)\.coder_report_task.*(?:\n.+)*\n*'
  - '^(?:  |─ )Worked for .*'
  - '^ *└ Tip: .*(?:\n    .*)*'
  - '^(?:▌ )?[•◦] .* \(\d.* to interrupt\).*'
  - '^ *[\u2800-\u28ff][\u2800-\u28ff ]*$'
margin: '^(?:• |  )'
failure: '^■ (?!Conversation interrupted)(.*(?:\n.+)*)\Z'
sources:
  - file: sessions/*/*/*/rollout-*.jsonl
    held: true
    session: {when: {type: session_meta}, value: payload.id}
    text: {when: {type: response_item, payload.role: assistant}, value: payload.content.text}
    end: {when: {payload.type: task_complete}}
