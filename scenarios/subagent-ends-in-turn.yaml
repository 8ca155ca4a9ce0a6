description: A background subagent works and ends while its parent's text is open, so a turn with no prompt follows at once.
replies:
  - content:
      - tool: {name: Agent, input: {description: Count the boats, prompt: Count the boats., subagent_type: general-purpose, run_in_background: true}}
      - hold: parent
  - content: [text: Someone is counting., hold: answer]
  - when: Count the boats
    content:
      - hold: subagent
      - tool: {name: Bash, input: {command: echo 7}}
  - when: Count the boats
    content: [text: I counted seven.]
  - content:
      - tool: {name: Bash, input: {command: echo seven}}
  - content: [text: There are seven boats.]
steps:
  - prompt: Have someone look at the harbour.
  - wait_held: subagent
  - release: parent
  - wait: {event.delta.text: "*counting."}
  - wait_held: answer
  - release: subagent
  - wait: system/task_notification
  - release: answer
  - wait: result
  - wait: result
expect:
  - in_order:
      - system/task_notification
      - {type: result, result: Someone is counting.}
      - {type: result, result: There are seven boats.}
