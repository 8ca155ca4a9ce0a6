description: A background subagent outlives its turn, and its end starts a turn with no prompt.
replies:
  - content:
      - tool:
          name: Agent
          input: {description: Count the boats, prompt: Count the boats in the harbour., subagent_type: general-purpose, run_in_background: true}
      - hold: parent
  - content: [text: Someone is counting.]
  - when: Count the boats
    content:
      - hold: subagent
      - tool: {name: Bash, input: {command: echo 7}}
  - when: Count the boats
    content: [text: I counted seven.]
  - content: [text: There are seven boats.]
steps:
  - prompt: Have someone look at the harbour.
  - wait_held: subagent
  - release: parent
  - wait: result
  - release: subagent
  - wait: result
expect:
  - in_order:
      - system/task_started
      - {type: result, result: Someone is counting.}
      - {type: assistant, parent_tool_use_id: toolu_*, message.content.text: I counted seven.}
      - system/task_notification
      - system/init
      - {type: result, result: There are seven boats.}
