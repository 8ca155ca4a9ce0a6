description: The CLI is killed in the middle of a text block.
replies:
  - content:
      - text: The ferry left at dawn with nobody at the
      - hold: story
steps:
  - prompt: Tell me a story.
  - wait: {event.delta.text: the}
  - kill
expect:
  - line: assistant
    count: 0
  - line: result
    count: 0
