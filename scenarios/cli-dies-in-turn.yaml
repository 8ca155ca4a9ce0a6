description: The CLI dies in the middle of a text block, and the person goes on.
replies:
  - content: [text: The capital is Oslo.]
  - content:
      - text: The ferry left at dawn with nobody at the
      - hold: story
  - content: [text: The capital is Lima.]
steps:
  - prompt: What is the capital of Norway?
  - wait: result
  - prompt: Tell me a story.
  - wait: {event.delta.text: the}
  - fault: die
  - prompt: And of Peru?
  - wait: result
expect:
  - line: {type: result, result: The capital is Lima.}
