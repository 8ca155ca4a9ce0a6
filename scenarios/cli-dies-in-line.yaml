description: The CLI dies halfway through writing a line, and the person goes on.
replies:
  - content: [text: The capital is Oslo.]
  - content:
      - text: The ferry left at dawn with nobody at the
      - hold: story
  - content: [text: The capital is Lima.]
steps:
  - prompt: What is the capital of Norway?
  - wait: result
  - fault: {tear: {event.delta.text: the}}
  - prompt: Tell me a story.
  - wait: {event.delta.text: the}
  - prompt: And of Peru?
  - wait: result
expect:
  - line: {type: result, result: The capital is Lima.}
