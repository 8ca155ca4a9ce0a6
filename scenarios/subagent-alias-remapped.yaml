description: A variable makes the alias haiku stand for a gateway's own model.
args: [--forward-subagent-text, --agents, '{"counter": {"description": "Counts things.", "prompt": "You count.", "model": "haiku"}}']
env: {ANTHROPIC_DEFAULT_HAIKU_MODEL: harbour-small}
replies:
  - content:
      - tool: {name: Agent, input: {description: Count the boats, prompt: Count the boats., subagent_type: counter, run_in_background: false}}
  - {when: Count the boats, content: [text: I counted seven.]}
  - content: [text: There are seven boats.]
steps:
  - prompt: Have someone look at the harbour.
  - wait: result
expect:
  - subagent_models: [harbour-small]
