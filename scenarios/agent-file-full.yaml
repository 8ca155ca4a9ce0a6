description: An agent file with a name, a description and a body sets the subagent's model, also after a resume.
args: [--model, sonnet, --forward-subagent-text]
optional_flags: [--forward-subagent-text]
files:
  .claude/agents/general-purpose.md: |
    ---
    name: general-purpose
    description: Odd jobs
    model: haiku
    ---
    Be brief.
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
  - subagent_models: [haiku, haiku]
  - api: {reply: 5, model: "*haiku*"}
    count: 2
