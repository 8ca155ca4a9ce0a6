description: A subagent runs a tool. Its lines name the call that started it, and its last words come as that call's result.
replies:
  - content:
      - tool:
          name: Agent
          input: {description: Count the boats, prompt: Count the boats in the harbour., subagent_type: general-purpose, run_in_background: false}
  - when: Count the boats
    content:
      - tool: {name: Bash, input: {command: echo 7}}
  - when: Count the boats
    content: [text: I counted seven.]
  - content: [text: There are seven boats.]
steps:
  - prompt: Have someone look at the harbour.
  - wait: result
expect:
  - in_order: [system/task_started, system/task_progress, {subtype: task_notification, status: completed}, result]
  - line: {type: assistant, parent_tool_use_id: toolu_*, message.content.name: Bash}
  - line: {type: user, parent_tool_use_id: null, message.content.content.text: "*I counted seven.*"}
  - line: {type: assistant, message.content.text: I counted seven.}
    count: 0
  - line: {type: stream_event, parent_tool_use_id: toolu_*}
    count: 0
