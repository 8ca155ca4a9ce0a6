description: The model refuses twice, and another takes over. Its first line retracts the refused text.
args: [--model, fable]
replies:
  - &refused
    content: [text: First take a thin wire]
    stop_reason: refusal
    stop_details: {type: refusal, category: cyber, explanation: The request was declined.}
  - *refused
  - content: [text: Call a locksmith.]
steps:
  - prompt: Help me pick this lock.
  - wait: result
expect:
  - in_order: [system/model_refusal_fallback, {type: assistant, supersedes: "*"}]
