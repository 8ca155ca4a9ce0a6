description: A model alias that the CLI does not know goes to the API as it is.
args:
  - --model=sonnet
  - --forward-subagent-text
  - --agents
  - '{"general-purpose": {"description": "Odd jobs", "prompt": "Be brief.", "model": "limerick"}}'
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
  - subagent_models: [limerick]
  - api: {reply: 3, model: limerick}
