description: The connection drops in the middle of a text block, and the CLI asks again.
replies:
  - content:
      - text: The ferry left at dawn with nobody at the
      - hold: story
      - cut
  - content: [text: The ferry stayed in port.]
steps:
  - prompt: Tell me a story.
  - wait: {event.delta.text: the}
  - release: story
  - wait: result
expect:
  - line: assistant
    count: 1
  - line: {type: result, is_error: false, result: The ferry stayed in port.}
