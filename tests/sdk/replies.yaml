description: The model calls a tool that lives in the client, and then takes a second prompt.
replies:
  - content:
      - text: Let me measure it.
      - tool: {name: mcp__ruler__area, input: {width: 6, height: 7}}
  - content: [text: The area is 42 m².]
  - content: [text: Goodbye.]
