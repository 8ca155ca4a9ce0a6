description: The turn ends when it has cost more than --max-budget-usd.
args: [--max-budget-usd, "0.0001"]
replies:
  - content: [text: The ferry left at dawn.]
    usage: {cache_read_input_tokens: 4000, cache_creation_input_tokens: 500}
steps:
  - prompt: Tell me a story.
  - wait: result
expect:
  - line: {type: result, subtype: error_max_budget_usd}
