description: Two overrides in --agents and one in a file all apply, and the flag wins over a file of the same name.
args:
  - --model=sonnet
  - --forward-subagent-text
  - --agents
  - >-
    {"general-purpose": {"description": "Odd jobs", "prompt": "Be brief.", "model": "haiku"},
    "lookout": {"description": "Watches the sea", "prompt": "Be brief.", "model": "opus"}}
files:
  .claude/agents/lookout.md: |
    ---
    name: lookout
    description: Watches the sea
    model: haiku
    ---
    Be brief.
  .claude/agents/clerk.md: |
    ---
    name: clerk
    description: Keeps the books
    model: haiku
    ---
    Be brief.
replies:
  - content:
      - tool:
          name: Agent
          input: {description: Count the boats, prompt: Count the boats., subagent_type: general-purpose, run_in_background: false}
  - content:
      - tool:
          name: Agent
          input: {description: Count the gulls, prompt: Count the gulls., subagent_type: lookout, run_in_background: false}
  - content:
      - tool:
          name: Agent
          input: {description: Count the crates, prompt: Count the crates., subagent_type: clerk, run_in_background: false}
  - content: [text: There are seven of each.]
  - when: Count the
    content: [text: I counted seven.]
    repeat: true
steps:
  - prompt: Take stock of the harbour.
  - wait: result
expect:
  - subagent_models: [haiku, opus, haiku]
