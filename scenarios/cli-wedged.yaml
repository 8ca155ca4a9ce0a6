description: The CLI stops writing in the middle of a turn, and Stop has no effect.
replies:
  - content:
      - text: The ferry left at dawn with nobody at the
      - hold: story
steps:
  - prompt: Tell me a story.
  - wait: {event.delta.text: the}
  - fault: wedge
  - interrupt
  - wait: result
