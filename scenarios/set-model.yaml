description: The client changes the model between turns, then sends a request that the CLI doesn't know.
args: [--model, sonnet]
replies:
  - content: [text: This is the first model.]
  - content: [text: This is the second model.]
steps:
  - prompt: Who is there?
  - wait: result
  - request: {subtype: set_model, model: haiku}
  - prompt: And now?
  - wait: result
  - request: {subtype: no_such_request}
expect:
  - api: {reply: 1, model: "*sonnet*"}
  - api: {reply: 2, model: "*haiku*"}
  - line: {subtype: init, model: "*haiku*"}
  - line: {type: user, message.content: "<local-command-stdout>Set model to *"}
  - line: control_response/error
    count: 1
