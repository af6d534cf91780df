# What the protocol does not tell us about an agent, by the name that it gives in `agentInfo`.
# `Quirks` in quirks.py explains the keys.

"@agentclientprotocol/claude-agent-acp":
  command_marks: /
  error_text: "API Error: .*"
  asking: {mode: default}

"@agentclientprotocol/codex-acp":
  command_marks: /
  own_text_lacks_id: true
  asking: {mode: read-only}

gemini-cli:
  command_marks: /$
  aside: '\[MODE_UPDATE\] \w+'
  asking: {mode: default}

OpenCode:
  command_marks: /
  # It has no asking mode. This variable makes it ask, but also about what the user's own rules forbid.
  asking: {}
  only_when_denied:
    OPENCODE_PERMISSION: '{"*": "ask", "bash": "ask", "edit": "ask"}'

Copilot:
  command_marks: /
  cumulative_usage: true
  error_text: "Error: .*"
  aside: 'Info: (.* Retrying\.\.\.|Operation cancelled by user)'
  asking:
    mode: https://agentclientprotocol.com/protocol/session-modes#agent
    allow_all: "off"
  never_asks: "--allow-all(-tools)?|--yolo|COPILOT_ALLOW_ALL=(?!(false|0|)$).*"
