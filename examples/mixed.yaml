# A model plans, and Claude Code does the work. What Claude Code asks, you are asked.
#   moorage server examples/mixed.yaml
agents:
  root:
    model: openai/gpt-5.6-terra
    description: Plans a change and checks the result
    instruction: |
      Split the request into small tasks and give them to the coder, one at a time.
      The coder remembers nothing between tasks, so each must stand alone. Read what it changed before you go on.
    sub_agents: [coder]
    toolsets:
      - type: todo
      - {type: filesystem, tools: [read_file, directory_tree, search_files_content]}

  coder:
    description: Edits code and runs commands
    harness:
      type: claude-code
