description: One line on stdin that is not JSON makes the CLI exit.
replies:
  - content: [text: Good morning.]
steps:
  - prompt: Greet me.
  - wait: result
  - send: '{"type": "user", "message":'
expect:
  - stderr: "Error parsing streaming input line*"
  - exit: 1
  - finding: invalid-line
    reason: The line is cut short on purpose.
