description: A tool reads a picture, and its result holds an image block.
files:
  square.b64: iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAIAAABLbSncAAAAEElEQVR42mNgYPiPAw0pCQCpcD/B/MtF/AAAAABJRU5ErkJggg==
answers:
  - {to: control_request/can_use_tool, with: {behavior: allow}}
replies:
  - content:
      - tool: {name: Bash, input: {command: base64 -d < square.b64 > square.png}}
  - content:
      - tool: {name: Read, input: {file_path: square.png}}
  - content: [text: It is a small blue square.]
steps:
  - prompt: Unpack the picture and look at it.
  - wait: result
expect:
  - line: {type: user, message.content: {type: tool_result, content.type: image}}
