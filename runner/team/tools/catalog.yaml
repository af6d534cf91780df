# The built-in tools of each type of toolset, as a model is told of them. Each is a method of the same name.
# `reads`: it changes nothing outside the conversation. `like`: deny and ask rules for those tools cover this one too.
# `kind`: `files` has paths in `path` or `paths`; `command` has a shell command in `cmd` and a folder in `cwd`.
# `polls`: calling it again with the same arguments is no sign of a loop.
filesystem:
  read_file:
    description: Read a text file or an image. Give line and limit to read a part of a long file.
    kind: files
    reads: true
    required: &path {path: {type: string, description: Absolute or relative to the working directory}}
    optional:
      line: {type: integer, minimum: 1, description: "The first line to read, from 1"}
      limit: {type: integer, minimum: 1, description: How many lines to read}
  read_multiple_files:
    description: Read several text files at once.
    kind: files
    reads: true
    like: [read_file]
    required: &paths {paths: {type: array, items: &text {type: string}, minItems: 1, maxItems: 1000}}
    optional: {json: {type: boolean, description: Answer with a JSON list}}
  list_directory:
    description: List the entries of a folder. The names of folders end with a slash.
    kind: files
    reads: true
    required: *path
  directory_tree:
    description: List all the files under a folder.
    kind: files
    reads: true
    required: *path
  search_files_content:
    description: Find the lines that hold a text, in a file or in all the files under a folder.
    kind: files
    reads: true
    required: {<<: *path, query: *text}
    optional:
      is_regex: {type: boolean, description: The query is a regular expression}
      excludePatterns: {type: array, items: *text, description: "What to skip, in the syntax of .gitignore"}
  write_file:
    description: Create a file, with its folders, or replace all that it holds.
    kind: files
    required: {<<: *path, content: *text}
  edit_file:
    description: Replace the first occurrence of each oldText, in order. If one is not found, nothing is changed.
    kind: files
    like: [write_file]
    required:
      <<: *path
      edits:
        type: array
        minItems: 1
        items: {type: object, required: [oldText, newText], properties: {oldText: {type: string, minLength: 1}, newText: *text}}
  create_directory:
    description: Create folders, with their parents.
    kind: files
    required: *paths
  remove_directory:
    description: Remove empty folders.
    kind: files
    required: *paths

shell:
  shell:
    description: >-
      Run a shell command and return its output. It has no input, and whatever it leaves running is ended,
      so start servers with run_background_job.
    kind: command
    required: &cmd {cmd: *text}
    optional:
      cwd: &cwd {type: string, description: The folder to run in; by default the working directory}
      timeout: {type: integer, minimum: 0, maximum: 86400, description: Seconds; by default 30}
  <<: &jobs
    run_background_job:
      description: Start a shell command that runs on while you work, and return its job id.
      kind: command
      like: [shell]
      required: *cmd
      optional: {cwd: *cwd}
    list_background_jobs: {description: List the background jobs., reads: true, polls: true}
    view_background_job:
      description: Show the state and the output of a background job.
      reads: true
      polls: true
      required: &job {job_id: *text}
    wait_background_job:
      description: Wait for a background job to end, and show its output.
      reads: true
      polls: true
      required: *job
      optional: {timeout: {type: integer, minimum: 0, maximum: 86400, description: Seconds; by default 60}}
    stop_background_job: {description: End a background job and all that it started., required: *job}
background_jobs: *jobs

think:
  think:
    description: Think something through before you act. It changes nothing, and the user does not see it as an answer.
    reads: true
    required: {thought: *text}

todo:
  create_todo: {description: Add a task to your list., reads: true, required: {description: *text}}
  create_todos:
    description: Add several tasks to your list.
    reads: true
    required: {descriptions: {type: array, items: *text}}
  update_todos:
    description: Change the status of tasks.
    reads: true
    required:
      updates:
        type: array
        items:
          type: object
          required: [id, status]
          properties: {id: *text, status: {type: string, enum: [pending, in-progress, completed]}}
  list_todos: {description: Show your list of tasks., reads: true}

user_prompt:
  user_prompt:
    description: Ask the user a question and wait for the answer.
    reads: true
    required: {message: *text}
    optional:
      title: *text
      schema: {type: object, description: "A JSON Schema for the answer: a plain type, an enum, or an object of those"}

memory:
  add_memory:
    description: Store a fact that later conversations should know.
    required: {memory: *text}
    optional: &category {category: *text}
  get_memories: {description: "Show all the stored facts, the newest first.", reads: true}
  search_memories:
    description: Find the stored facts that hold every word of the query.
    reads: true
    optional: {query: *text, <<: *category}
  update_memory: {description: Replace a stored fact., required: {id: *text, memory: *text}, optional: *category}
  delete_memory: {description: Delete a stored fact., required: {id: *text}}

fetch:
  fetch:
    description: Download web pages.
    required: {urls: {type: array, items: *text, minItems: 1, maxItems: 20}}
    optional:
      format: {type: string, enum: [text, markdown, html], description: By default markdown}
      timeout: {type: integer, minimum: 1, maximum: 300, description: Seconds for each request}

# An agent gets these through `defer`, `sub_agents` and `handoffs`.
deferred:
  search_tool:
    description: Find further tools by words of their names or descriptions. Add one with add_tool before you call it.
    reads: true
    required: {query: *text}
  add_tool: {description: Make a tool that search_tool found callable., reads: true, required: {name: *text}}

team:
  transfer_task:
    description: Give a task to a member of your team, and get its result. It sees only what you write here.
    reads: true
    required: {agent: *text, task: *text}
    optional: {expected_output: *text}
  handoff:
    description: Hand the whole conversation to another agent, which answers from then on.
    reads: true
    required: {agent: *text}
