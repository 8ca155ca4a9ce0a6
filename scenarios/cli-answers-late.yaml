description: The CLI is slow to answer `initialize`, and answers an interrupt only after the turn's `result`.
replies:
  - content:
      - text: The ferry left at dawn with nobody at the
      - hold: story
  - content: [text: The capital is Lima.]
steps:
  - fault: {late: initialize}
  - prompt: Tell me a story.
  - wait: {event.delta.text: the}
  - fault: {late: interrupt}
  - interrupt
  - wait: result
  - prompt: And of Peru?
  - wait: result
expect:
  - line: {type: result, result: The capital is Lima.}
