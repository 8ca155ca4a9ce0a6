description: A subagent's model is not found, and --fallback-model takes over.
args: [--forward-subagent-text, --fallback-model, sonnet, --agents, '{"counter": {"description": "Counts things.", "prompt": "You count.", "model": "haiku"}}']
replies:
  - content:
      - tool: {name: Agent, input: {description: Count the boats, prompt: Count the boats., subagent_type: counter, run_in_background: false}}
  - when: Count the boats
    error: {status: 404, message: "model: not found"}
  - {when: Count the boats, content: [text: I counted seven.], repeat: true}
  - content: [text: There are seven boats.]
steps:
  - prompt: Have someone look at the harbour.
  - wait: result
expect:
  - subagent_models: [sonnet]
    since: 2.1.247
