description: An interrupt with cancel_queued withdraws a prompt before its turn, and no result comes.
replies:
  - content: [text: Oslo.]
steps:
  - send: |
      {"type":"user","uuid":"11111111-1111-4111-8111-111111111111","message":{"role":"user","content":"What is the capital of Norway?"}}
      {"type":"control_request","request_id":"stop","request":{"subtype":"interrupt","cancel_queued":true}}
  - wait: {response.request_id: stop}
expect:
  - line: {response.response.cancelled: 1111*}
    since: 2.1.219
  - line: result
    count: 0
    since: 2.1.219
