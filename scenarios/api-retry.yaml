description: The API is overloaded once, and the CLI announces its retry.
replies:
  - error: {status: 529, message: The scripted API is busy.}
  - content: [text: Good morning.]
steps:
  - prompt: Greet me.
  - wait: result
expect:
  - in_order:
      - {subtype: api_retry, attempt: 1, error_status: 529}
      - {type: result, is_error: false, result: Good morning.}
