# aider
type: aider
programs: ["aider", "aider-chat"]

environment:
  AIDER_LLM_HISTORY_FILE: "{private}/model.log"
# The history file is shared by all conversations in the folder, so only the first may restore it.
once: {--restore-chat-history: 0, --load: 1}

input: '^[\w -]{0,40}> ?\Z'
settle: 0

enter_after: 0
commands:
  - {pattern: '\A[/!]', escape: " "}
interrupt: "\x03"
answer_after: 0

chrome:
  - '^Tokens: .* sent, .*(?:\n(?:Cost: |session\.).*)?'
  - '^ *[░█]* *Waiting for \S+$'
failure: '^(litellm\.\w+:.*(?:\n+.+){0,4})\Z'
streams: false
sources:
  - file: "{private}/model.log"
    pattern: '^LLM RESPONSE .*\n(?P<text>(?:ASSISTANT .*\n)*)'
    margin: '^ASSISTANT '
    text: {value: text}
