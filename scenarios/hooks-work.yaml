description: Hooks are called for a slash command, a subagent and the list of tasks.
env: {CLAUDE_CODE_ENABLE_TASKS: "1", CLAUDE_CODE_ENABLE_TODO_TOOLS: "1"}
initialize:
  hooks:
    UserPromptExpansion: &hook [hookCallbackIds: [any]]
    PreSkillShellCommand: *hook
    SubagentStart: *hook
    SubagentStop: *hook
    TaskCreated: *hook
    TaskCompleted: *hook
answers:
  - {to: control_request/hook_callback, with: {}}
files:
  .claude/commands/harbour.md: "The tide is !`echo high`. See to the harbour."
replies:
  - content:
      - tool: {name: TaskCreate, input: {subject: Count, description: Find out how many boats there are.}}
  - content:
      - tool:
          name: Agent
          input: {description: Count the boats, prompt: Count the boats., subagent_type: general-purpose, run_in_background: false}
  - when: Count the boats
    content: [text: I counted seven.]
  - content:
      - tool: {name: TaskUpdate, input: {taskId: "1", status: completed}}
  - content: [text: There are seven boats.]
steps:
  - prompt: /harbour
  - wait: result
expect:
  - in_order:
      - {request.input.hook_event_name: UserPromptExpansion}
      - {request.input.hook_event_name: TaskCreated}
      - {request.input.hook_event_name: SubagentStart}
      - {request.input.hook_event_name: SubagentStop}
      - {request.input.hook_event_name: TaskCompleted}
