description: The API refuses the request. The turn ends as a success that is marked as an error.
replies:
  - error: {status: 400, message: The scripted API refuses this.}
    repeat: true
steps:
  - prompt: Greet me.
  - wait: result
expect:
  - line: {type: assistant, message.model: <synthetic>, message.content.text: "API Error: 400*"}
  - line: {type: result, subtype: success, is_error: true}
  - exit: 1
