# One agent that answers questions about the folder it is served from. It can change nothing there.
#   moorage server examples/assistant.yaml
agents:
  root:
    model: auto  # The first provider whose key is set.
    description: Answers questions about this project
    instruction: |
      Answer questions about the project in the working directory.
      Read the files before you answer, and name the file and line behind each claim.
    welcome_message: Ask me about this project, or send /tour.
    add_environment_info: true
    add_prompt_files: [AGENTS.md]
    readonly: true
    toolsets:
      - type: filesystem
    commands:
      tour: Describe the layout of this project, and where a newcomer should start to read.
      find: Where is ${args} defined, and what uses it?
