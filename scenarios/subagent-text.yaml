description: With --forward-subagent-text, a subagent's own thinking, redacted thinking and text reach the client.
args: [--forward-subagent-text, --thinking-display, summarized]
replies:
  - content:
      - text: I will send a lookout.
      - tool:
          name: Agent
          input: {description: Count the boats, prompt: Count the boats in the harbour., subagent_type: general-purpose, run_in_background: false}
  - when: Count the boats
    content:
      - thinking: Four at the pier and three at anchor.
      - redacted_thinking
      - text: Seven hulls in sight, captain.
  - content: [text: The harbour is fairly busy.]
steps:
  - prompt: Have someone look at the harbour.
  - wait: result
expect:
  - in_order:
      - {parent_tool_use_id: toolu_*, message.content.thinking: Four at the pier and three at anchor.}
      - {parent_tool_use_id: toolu_*, message.content.type: redacted_thinking}
      - {parent_tool_use_id: toolu_*, message.content.text: "Seven hulls in sight, captain."}
  - line: {type: stream_event, parent_tool_use_id: toolu_*}
    count: 0
