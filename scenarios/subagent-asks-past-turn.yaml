description: A background subagent asks for a permission, and the turn ends before the person has answered.
replies:
  - content:
      - tool:
          name: Agent
          input: {description: Count the boats, prompt: Count the boats in the harbour., subagent_type: general-purpose, run_in_background: true}
  - content: [text: Someone is counting., hold: turn]
  - when: Count the boats
    content:
      - tool: {name: Write, input: {file_path: boats.txt, content: "7\n"}}
  - when: Count the boats
    content: [text: The count is saved.]
  - content: [text: There are seven boats.]
steps:
  - prompt: Have someone look at the harbour.
  - wait: control_request/can_use_tool
  - release: turn
  - wait: result
  - answer: {behavior: allow}
  - wait: result
expect:
  - in_order:
      - control_request/can_use_tool
      - {type: result, result: Someone is counting.}
      - {type: result, result: There are seven boats.}
