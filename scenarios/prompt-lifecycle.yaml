description: A prompt with a uuid is reported as queued, started and completed. One that is withdrawn or sent again never runs.
replies:
  - content: [hold: capital, text: Oslo.]
steps:
  - send: &first '{"type":"user","uuid":"11111111-1111-4111-8111-111111111111","message":{"role":"user","content":"What is the capital of Norway?"}}'
  - wait: stream_event/message_start
  - send: '{"type":"user","uuid":"22222222-2222-4222-8222-222222222222","message":{"role":"user","content":"And of Peru?"}}'
  - wait: {type: command_lifecycle, state: queued}
  - request: {subtype: cancel_async_message, message_uuid: 22222222-2222-4222-8222-222222222222}
  - release: capital
  - wait: {type: command_lifecycle, state: completed}
  - send: *first
expect:
  - in_order: [{state: queued}, {state: started}, {state: cancelled, command_uuid: 2222*}, result, {state: completed}]
  - {line: result, count: 1}
