description: One message calls two tools. The first has run, and its result has come, while the message is still open.
replies:
  - content:
      - text: I will run both.
      - tool: {name: Bash, input: {command: echo ebb}}
      - hold: second
      - tool: {name: Bash, input: {command: echo flood}}
  - content: [text: Both have run.]
steps:
  - prompt: Run both commands.
  - wait: {type: user, message.content.content: ebb}
  - release: second
  - wait: result
expect:
  - in_order:
      - {type: user, message.content.content: ebb}
      - {type: assistant, message.content.input.command: echo flood}
      - {type: user, message.content.content: flood}
