description: An --agents override with only a model was once ignored in silence, and is now refused.
args:
  - --model=sonnet
  - --forward-subagent-text
  - --agents
  - '{"general-purpose": {"model": "haiku"}}'
replies:
  - content:
      - tool:
          name: Agent
          input: {description: Count the boats, prompt: Count the boats., subagent_type: general-purpose, run_in_background: false}
  - content: [text: There are seven.]
  - when: Count the boats
    content: [text: I counted seven.]
    repeat: true
steps:
  - prompt: Have someone look at the harbour.
  - wait: result
expect:
  - subagent_models: [sonnet]
    until: 2.1.242
  - finding: model-override-ignored
    reason: The CLI drops an override with no description and prompt.
    until: 2.1.242
  - stderr: "*Invalid --agents*"
    since: 2.1.242
  - exit: 1
    since: 2.1.242
  - finding: start-failed
    reason: The override has no description and prompt.
    since: 2.1.242
