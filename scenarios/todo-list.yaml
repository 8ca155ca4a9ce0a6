description: The model keeps a list of things to do, which a client may show as a plan in place of the calls.
env: {CLAUDE_CODE_ENABLE_TASKS: "1", CLAUDE_CODE_ENABLE_TODO_TOOLS: "1"}
replies:
  - content:
      - tool: {name: TaskCreate, input: {subject: Check the tides, description: Look them up}}
  - content:
      - tool: {name: TaskUpdate, input: {taskId: "1", status: completed}}
  - content: [text: The tides are checked.]
steps:
  - prompt: Plan the trip.
  - wait: result
expect:
  - line: {type: user, tool_use_result.task.subject: Check the tides}
