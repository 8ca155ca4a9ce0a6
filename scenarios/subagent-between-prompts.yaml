description: A background subagent ends between two prompts, so there are more results than prompts.
replies:
  - content:
      - tool: {name: Agent, input: {description: Count the boats, prompt: Count the boats., subagent_type: general-purpose, run_in_background: true}}
      - hold: parent
  - content: [text: Someone is counting.]
  - when: Count the boats
    input_tokens: 7000
    content: [hold: subagent, text: I counted seven.]
  - content: [text: There are seven boats.]
  - content: [text: The tide is high.]
steps:
  - prompt: Have someone look at the harbour.
  - wait_held: subagent
  - release: parent
  - wait: result
  - release: subagent
  - wait: result
  - prompt: How is the tide?
  - wait: result
expect:
  - in_order:
      - {type: result, result: Someone is counting., origin: null}
      - {type: result, result: There are seven boats., origin.kind: task-notification}
      - {type: result, result: The tide is high., origin: null}
