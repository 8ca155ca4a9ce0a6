description: CLAUDE_CODE_SUBAGENT_MODEL once won over an agent file. The resumed process has another value.
args: [--forward-subagent-text, --append-system-prompt, Answer as a harbour master.]
env: {CLAUDE_CODE_SUBAGENT_MODEL: haiku}
files:
  .claude/agents/counter.md: |
    ---
    name: counter
    description: Counts things.
    model: opus
    ---
    You count.
replies:
  - content:
      - tool: {name: Agent, input: {description: Count the boats, prompt: Count the boats., subagent_type: counter, run_in_background: false}}
  - content: [text: There are seven boats.]
  - content:
      - tool: {name: Agent, input: {description: Count again, prompt: Count the boats., subagent_type: general-purpose, run_in_background: false}}
  - content: [text: There are still seven.]
  - {when: Count the boats, content: [text: I counted seven.], repeat: true}
steps:
  - prompt: Have someone look at the harbour.
  - wait: result
  - resume: {env: {CLAUDE_CODE_SUBAGENT_MODEL: sonnet}}
  - prompt: Have someone else look.
  - wait: result
expect:
  - {subagent_models: [haiku, sonnet], until: 2.1.251}
  - {subagent_models: [opus, sonnet], since: 2.1.251}
  - api: {reply: 1, system: "*Answer as a harbour master.*"}
