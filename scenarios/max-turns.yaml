description: The model keeps calling tools until --max-turns ends the turn.
args: [--max-turns, "2"]
replies:
  - content:
      - tool: {name: Bash, input: {command: echo wave}}
    repeat: true
steps:
  - prompt: Keep going.
  - wait: result
expect:
  - api: {reply: 1}
    count: 2
  - line: {type: result, subtype: error_max_turns, is_error: true}
  - exit: 1
