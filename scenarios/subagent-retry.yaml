description: A subagent's retry is announced as tool_progress, and not as api_retry.
replies:
  - content:
      - tool:
          name: Agent
          input: {description: Count the boats, prompt: Count the boats., subagent_type: general-purpose, run_in_background: false}
  - when: Count the boats
    error: {status: 529, message: Overloaded}
  - when: Count the boats
    content: [text: I counted seven.]
  - content: [text: There are seven boats.]
steps:
  - prompt: Have someone look at the harbour.
  - wait: result
expect:
  - line: {type: tool_progress, subagent_retry.error_status: 529}
  - {line: system/api_retry, count: 0}
