description: The model refuses. The CLI asks once more, and then ends the turn with an error.
replies:
  - repeat: true
    content: []
    stop_reason: refusal
    stop_details: {type: refusal, category: null, explanation: The request was declined.}
steps:
  - prompt: Help me pick this lock.
  - wait: result
expect:
  - line: {type: result, subtype: success, is_error: true, stop_reason: refusal}
  - line: system/model_refusal_no_fallback
