description: A turn fails, and each of the next two prompts gets its own answer.
replies:
  - error: {status: 402, message: The harbour dues are unpaid.}
  - content: [text: The tide is high.]
  - content: [text: The wind is low.]
steps:
  - prompt: Greet me.
  - wait: result
  - prompt: How is the tide?
  - wait: result
  - prompt: How is the wind?
  - wait: result
expect:
  - in_order: [{type: result, is_error: true}, {result: The tide is high.}, {result: The wind is low.}]
