description: The project's settings ask before a task is made, so a call that may be shown as a plan needs a permission.
env: {CLAUDE_CODE_ENABLE_TASKS: "1", CLAUDE_CODE_ENABLE_TODO_TOOLS: "1"}
files:
  .claude/settings.json: '{"permissions": {"ask": ["TaskCreate"]}}'
replies:
  - content:
      - tool: {name: TaskCreate, input: {subject: Check the tides, description: Look them up}}
  - content: [text: It is on the list.]
steps:
  - prompt: Plan the trip.
  - wait: control_request/can_use_tool
  - answer: {behavior: allow}
  - wait: result
expect:
  - line: {type: user, tool_use_result.task.subject: Check the tides}
