# Claude Code
type: claude
programs: ["claude", "claude-code", "@anthropic-ai/claude-code"]

environment:
  CLAUDE_CODE_NO_FLICKER: "0" # The alternate screen never shows the start of a long reply.
# A plugin adds hooks and, unlike --settings, takes the place of nothing that the user has set.
arguments:
  - add: [--plugin-dir, "{private}/plugin"]
files:
  plugin/.claude-plugin/plugin.json: '{"name": "moorage", "description": "Passes replies on to moorage."}'
  plugin/hooks/hooks.json: |
    {"hooks": {
      "MessageDisplay": [{"hooks": [{"type": "command", "command": "(cat; echo) >> '{private}/pieces.jsonl'"}]}],
      "Stop": [{"hooks": [{"type": "command", "command": "(cat; echo) >> '{private}/turns.jsonl'"}]}]
    }}
resume: [--resume, "{session}"]
once: {-c: 0, --continue: 0, -r: 1, --resume: 1, --session-id: 1, --fork-session: 0, --from-pr: 1, --teleport: 1}
task:
  switches: [--dangerously-skip-permissions, --allow-dangerously-skip-permissions, --verbose, --ide, --chrome,
    --no-chrome, --bare, --brief, --strict-mcp-config, --disable-slash-commands, --restricted, --safe-mode,
    --no-session-persistence]
  lists: [--add-dir, --allowedTools, --allowed-tools, --disallowedTools, --disallowed-tools, --tools, --mcp-config,
    --betas, --file]
asking:
  arguments: [--permission-mode, default]
  conflicts: '(^| )(--dangerously-skip-permissions|--allowed-?[tT]ools|--permission-mode[ =](?!default|manual)\w+)'

input: '^ ?╭?[─╌]{8}.*\n(?:│\s)? ?[❯>!][ \xa0]?(?!\d\. ).*\n(?:.*\n)*? ?╰?[─╌]{8}.*(?:\n.*){0,6}\Z'
busy: 'esc to interrupt'
settle: 0.02
warm_up: 2 # The box is drawn before it listens.

paste_limit: 700 # A longer paste, or one of four lines, reaches the model as "pasted content".
enter_after: 0
commands:
  - {pattern: '\A!', escape: " "}
  - {pattern: '\A\s*/[\w:.-]*(\s|\Z)'}
interrupt: "\e"
answer_after: 0.9

echo: '[❯>] .*(?:\n  .*)*'
chrome:
  - '^.? ?coder - coder_report_task \(MCP\).*(?:\n.+)*\n*'
  - '^[·✢✳✶✻✽*] \S+(?:….*| for \d.*)(?:\n  [⎿∷] .*(?:\n    .*)*)?$'
margin: '^(?:[●⏺] |  )'
failure: '^(?:[∷●⏺]|  ⎿)\s+(API Error:.*(?:\n.+)*)\Z'
sources:
  - file: "{private}/pieces.jsonl"
    text: {value: delta, id: message_id, index: index, last: final}
  - file: "{private}/turns.jsonl"
    session: {value: session_id}
    closing: {value: last_assistant_message}
    end: {when: {hook_event_name: Stop}}
