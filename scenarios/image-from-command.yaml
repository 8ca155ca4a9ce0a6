description: A command that the model has described prints a data URI, so its result is an image, as that of a read is.
files:
  square.b64: iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAIAAABLbSncAAAAEElEQVR42mNgYPiPAw0pCQCpcD/B/MtF/AAAAABJRU5ErkJggg==
answers:
  - {to: control_request/can_use_tool, with: {behavior: allow}}
replies:
  - content:
      - tool: {name: Bash, input: {command: base64 -d < square.b64 > square.png, description: Unpack the picture}}
  - content:
      - tool: {name: Read, input: {file_path: square.png}}
  - content:
      - tool: {name: Bash, input: {command: "printf 'data:image/png;base64,'; cat square.b64", description: Print it}}
  - content: [text: Both are the same blue square.]
steps:
  - prompt: Look at the picture in both ways.
  - wait: result
expect:
  - line: {type: user, tool_use_result.isImage: true, message.content: {type: tool_result, content.type: image}}
