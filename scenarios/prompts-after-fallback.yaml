description: Another model takes over after a refusal, and answers the next prompt too.
args: [--model, fable]
replies:
  - &refused
    content: []
    stop_reason: refusal
    stop_details: {type: refusal, category: cyber, explanation: The request was declined.}
  - *refused
  - content: [text: Call a locksmith.]
  - content: [text: The tide is high.]
steps:
  - prompt: Help me pick this lock.
  - wait: result
  - prompt: How is the tide?
  - wait: result
expect:
  - in_order: [system/model_refusal_fallback, {subtype: init, model: "*opus*"}, {result: The tide is high.}]
    since: 2.1.358
