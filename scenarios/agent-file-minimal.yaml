description: An agent file that holds only a model is ignored in silence, also after a resume.
args: [--model, sonnet, --forward-subagent-text]
files:
  .claude/agents/general-purpose.md: |
    ---
    model: haiku
    ---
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
  - resume: {}
  - prompt: Have them look again.
  - wait: result
expect:
  - subagent_models: [sonnet, sonnet]
  - finding: model-override-ignored
    reason: The CLI skips an agent file with no name and description.
