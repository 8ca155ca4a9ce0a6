description: A subagent asks for a permission, and the person denies it.
replies:
  - content:
      - tool:
          name: Agent
          input: {description: Count the boats, prompt: Count the boats in the harbour., subagent_type: general-purpose, run_in_background: false}
  - when: Count the boats
    content:
      - tool: {name: Write, input: {file_path: boats.txt, content: "7\n"}}
  - when: Count the boats
    content: [text: I may not save the count.]
  - content: [text: Nothing was saved.]
steps:
  - prompt: Have someone look at the harbour.
  - wait: control_request/can_use_tool
  - answer: {behavior: deny, message: Leave that file alone.}
  - wait: result
expect:
  - line: {type: result, result: Nothing was saved.}
