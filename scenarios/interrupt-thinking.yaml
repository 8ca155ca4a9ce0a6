description: An interrupt cuts thinking short, and the block never gets its assistant line.
args: [--thinking-display, summarized]
replies:
  - content:
      - thinking: There are many routes to weigh, starting with the coast
      - hold: thinking
steps:
  - prompt: Plan the trip.
  - wait: {event.delta.thinking: "*coast"}
  - request: {subtype: interrupt}
  - wait: result
expect:
  - line: assistant
    count: 0
  - line: {type: result, subtype: error_during_execution, is_error: true}
