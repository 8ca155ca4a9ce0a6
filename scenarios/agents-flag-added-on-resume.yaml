description: An --agents override that is first given on a resume takes effect.
args: [--model, sonnet, --forward-subagent-text]
optional_flags: [--forward-subagent-text]
replies:
  - &delegate
    content:
      - tool:
          name: Agent
          input: {description: Count the boats, prompt: Count the boats., subagent_type: general-purpose, run_in_background: false}
  - content: [text: There are seven.]
  - *delegate
  - content: [text: There are still seven.]
  - when: Count the boats
    content: [text: I counted seven.]
    repeat: true
steps:
  - prompt: Have someone look at the harbour.
  - wait: result
  - resume:
      args:
        - --model=sonnet
        - --forward-subagent-text
        - --agents
        - '{"general-purpose": {"description": "Odd jobs", "prompt": "Be brief.", "model": "haiku"}}'
  - prompt: Have them look again.
  - wait: result
expect:
  - subagent_models: [sonnet, haiku]
