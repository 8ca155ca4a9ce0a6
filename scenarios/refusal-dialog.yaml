description: The client has declared a dialog, so the user is asked before another model takes over.
args: [--model, fable, --settings, '{"switchModelsOnFlag": false}']
initialize: {supportedDialogKinds: [refusal_fallback_prompt]}
answers:
  - {to: control_request/request_user_dialog, with: {behavior: completed, result: retry_fallback}}
replies:
  - &refused
    content: []
    stop_reason: refusal
    stop_details: {type: refusal, category: cyber, explanation: The request was declined.}
  - *refused
  - content: [text: Call a locksmith.]
steps:
  - prompt: Help me pick this lock.
  - wait: result
expect:
  - in_order: [{request.dialog_kind: refusal_fallback_prompt}, system/model_refusal_fallback]
