description: A reply stops at the output limit, and the CLI asks for the rest within the same turn.
replies:
  - content: [text: The ferry left at]
    stop_reason: max_tokens
  - content: [text: dawn.]
steps:
  - prompt: Tell me a story.
  - wait: result
expect:
  - in_order:
      - {event.delta.stop_reason: max_tokens}
      - {type: result, subtype: success, result: dawn.}
  - line: result
    count: 1
