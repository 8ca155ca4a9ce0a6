description: The model's list of things to do outlasts the process, and one of them is done after a resume.
env: {CLAUDE_CODE_ENABLE_TASKS: "1", CLAUDE_CODE_ENABLE_TODO_TOOLS: "1"}
replies:
  - content:
      - tool: {name: TaskCreate, input: {subject: Check the tides, description: Look them up}}
  - content:
      - tool: {name: TaskCreate, input: {subject: Buy rope, description: Ten metres}}
  - content: [text: There are two things to do.]
  - content:
      - tool: {name: TaskUpdate, input: {taskId: "1", status: completed}}
  - content: [text: The tides are checked.]
steps:
  - prompt: Plan the trip.
  - wait: result
  - resume: {}
  - prompt: Do the first.
  - wait: result
expect:
  - line: {type: user, tool_use_result.statusChange.to: completed}
