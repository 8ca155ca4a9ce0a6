description: The person's settings reach the API, in a new session and in a resumed one.
options:
  model: sonnet
  thinking: summarized
  system_prompt: Answer as a harbour master.
  subagent_models: {Explore: opus}
replies:
  - content:
      - thinking: Someone else can count.
      - tool:
          name: Agent
          input: {description: Count the boats, prompt: Count the boats., subagent_type: Explore, run_in_background: false}
  - content: [text: There are seven.]
  - content: [text: The tide is high.]
  - when: Count the boats
    content: [text: I counted seven.]
steps:
  - prompt: Have someone look at the harbour.
  - wait: result
  - resume: {}
  - prompt: How is the tide?
  - wait: result
expect:
  - api: {model: "*sonnet*", thinking_display: summarized, system: "*Answer as a harbour master.*"}
    count: 3
  - api: {reply: 4, model: "*opus*"}
