description: The CLI stops the turn at an interrupt, and never answers the request.
replies:
  - content:
      - text: The ferry left at dawn with nobody at the
      - hold: story
  - content: [text: The capital is Lima.]
steps:
  - prompt: Tell me a story.
  - wait: {event.delta.text: the}
  - fault: {unanswered: interrupt}
  - interrupt
  - wait: result
  - prompt: And of Peru?
  - wait: result
expect:
  - line: {type: result, result: The capital is Lima.}
