description: A permission request comes in several writes, and its input must go back to the CLI unharmed.
replies:
  - content:
      - tool: {name: Write, input: {file_path: ports.txt, content: "Tromsø    東京\n"}}
  - content: [text: The ports are saved.]
steps:
  - fault: split
  - prompt: Save the ports.
  - wait: control_request/can_use_tool
  - answer: {behavior: allow}
  - wait: result
expect:
  - line: {type: user, tool_use_result.content: "Tromsø    東京\n"}
