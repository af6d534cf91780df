# The shape of a team file. What depends on other values or on the machine is checked in Python.
# A key whose schema is `true` is a feature of docker-agent that is refused there, by name.
type: object
required: [agents]
additionalProperties: false
patternProperties: {"^x-": true}
properties:
  version: {enum: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16,
                   "0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11", "12", "13", "14", "15", "16"]}
  agents: {type: object, minProperties: 1, additionalProperties: {$ref: "#/$defs/agent"}}
  models: {type: object, additionalProperties: {$ref: "#/$defs/model"}}
  providers: {type: object, additionalProperties: {$ref: "#/$defs/provider"}}
  mcps: {type: object, additionalProperties: {$ref: "#/$defs/toolset"}}
  toolsets: {type: object, additionalProperties: {$ref: "#/$defs/toolset"}}
  commands: {type: object, additionalProperties: {$ref: "#/$defs/commands"}}
  permissions:
    type: object
    additionalProperties: false
    properties: {allow: &texts {type: array, items: &text {type: string}}, ask: *texts, deny: *texts}
  runtime:
    type: object
    additionalProperties: false
    properties:
      safety: &safety {enum: [balanced, strict, restricted, autonomous]}
  metadata:
    type: object
    additionalProperties: false
    properties: {author: *text, license: *text, readme: *text, description: *text, tags: *texts,
                 version: {type: [string, number]}}
  rag: true
  skills: true
  budget: true
  budgets: true
  flavors: true
  evaluators: true

$defs:
  agent:
    type: object
    additionalProperties: false
    properties:
      model: *text
      description: *text
      instruction: {anyOf: [*text, *texts]}
      instruction_file: {anyOf: [*text, *texts]}
      welcome_message: *text
      toolsets: {type: array, items: {$ref: "#/$defs/toolset"}}
      use_toolsets: *texts
      sub_agents: *texts
      handoffs: *texts
      commands: {$ref: "#/$defs/commands"}
      use_commands: *texts
      add_date: &flag {type: boolean}
      add_environment_info: *flag
      add_prompt_files: *texts
      max_iterations: &count {type: integer, minimum: 0}
      max_consecutive_tool_calls: *count
      num_history_items: *count
      safety: *safety
      readonly: *flag
      redact_secrets: *flag
      structured_output:
        type: object
        required: [name, schema]
        additionalProperties: false
        properties: {name: *text, description: *text, strict: *flag, schema: {type: object}}
      fallback:
        type: object
        additionalProperties: false
        properties: {models: *texts, retries: {type: integer, minimum: -1, maximum: 20}, cooldown: {type: [string, integer]}}
      harness:
        type: object
        additionalProperties: false
        properties:
          type: {enum: [claude-code, codex, opencode, pi, command-code]}
          model: *text
          effort: {enum: [low, medium, high, xhigh, max]}
          agent: *text
          thinking: *flag
          command: {type: array, minItems: 1, items: &word {type: [string, integer, boolean]}}
          acp: *flag
          env: &variables {type: object, additionalProperties: *word}
      rag: true
      skills: true
      hooks: true
      code_mode_tools: true
      add_description_parameter: true
      force_handoff: true

  commands:
    anyOf:
      - &command_map
        type: object
        additionalProperties:
          anyOf:
            - *text
            - type: object
              required: [instruction]
              additionalProperties: false
              properties: {description: *text, instruction: *text}
      - {type: array, items: *command_map}

  provider:
    type: object
    additionalProperties: false
    properties:
      <<: &model_settings
        provider: *text
        base_url: *text
        token_key: *text
        max_tokens: {type: integer, minimum: 1}
        temperature: {type: number, minimum: 0, maximum: 2}
        top_p: {type: number, minimum: 0, maximum: 1}
        frequency_penalty: &penalty {type: number, minimum: -2, maximum: 2}
        presence_penalty: *penalty
        parallel_tool_calls: *flag
        track_usage: *flag
        thinking_budget:
          anyOf:
            - {type: string, enum: [none, minimal, low, medium, high, xhigh, max, adaptive]}
            - {type: integer, minimum: -1, maximum: 1000000}
        provider_opts:
          type: object
          additionalProperties: false
          properties:
            api_type: &api_type {enum: [openai_chatcompletions, openai_responses]}
            api_version: *text
            interleaved_thinking: *flag
            disable_prompt_caching: *flag
            region: *text
            profile: *text
            endpoint_url: *text
            runtime_flags: {anyOf: [*text, *texts]}
            speculative_draft_model: *text
            speculative_num_tokens: *count
            speculative_acceptance_rate: {type: number}
            project: true
            location: true
            role_arn: true
            role_session_name: true
            external_id: true
      api_type: *api_type

  model:
    type: object
    additionalProperties: false
    properties:
      <<: *model_settings
      model: *text
      routing: true

  toolset:
    type: object
    additionalProperties: false
    properties:
      type: *text
      tools: *texts
      instruction: *text
      defer: {anyOf: [*flag, *texts]}
      model: *text
      toon: *text
      env: *variables
      working_dir: *text
      ignore_vcs: *flag
      post_edit:
        type: array
        items: {type: object, required: [path, cmd], additionalProperties: false, properties: {path: *text, cmd: *text}}
      shared: *flag
      timeout: {type: integer, minimum: 1, maximum: 300}
      path: *text
      shell:
        type: object
        additionalProperties:
          type: object
          required: [cmd]
          additionalProperties: false
          properties:
            cmd: *text
            description: *text
            args: {type: object, additionalProperties: {type: object}}
            required: *texts
            env: *variables
            working_dir: *text
      name: *text
      command: *text
      args: {type: array, items: *word}
      version: {type: [string, boolean]}
      ref: *text
      config: {type: object}
      remote:
        type: object
        required: [url]
        additionalProperties: false
        properties:
          url: *text
          transport_type: {enum: [sse, streamable, streamable-http]}
          headers: *variables
      api_config: true
      url: true
      headers: true
      models: true
      file_types: true
