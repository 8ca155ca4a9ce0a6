description: A question beside the conversation is answered in a control response, with no turn.
replies:
  - content: [text: Oslo.]
  - content: [text: A fjord is a flooded valley.]
steps:
  - prompt: What is the capital of Norway?
  - wait: result
  - request: {subtype: side_question, question: "What is a fjord?"}
expect:
  - in_order: [system/control_request_progress, {response.response.response: A fjord is a flooded valley.}]
  - {line: result, count: 1}
