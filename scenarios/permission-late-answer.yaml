description: The CLI ignores an answer to a permission that it has withdrawn.
replies:
  - content:
      - tool: {name: Write, input: {file_path: list.txt, content: rope}}
  - content: [text: I saved nothing.]
steps:
  - prompt: Save my shopping list.
  - wait: control_request/can_use_tool
  - request: {subtype: interrupt}
  - wait: control_cancel_request
  - answer: {behavior: allow}
  - wait: result
  - prompt: Did you save it?
  - wait: result
expect:
  - {line: {tool_use_result.type: create}, count: 0}
  - line: {type: result, result: I saved nothing.}
