description: The person calls a skill as a slash command, and the model answers it as any prompt.
files:
  .claude/skills/knots/SKILL.md: |
    ---
    name: knots
    description: Chooses a knot for a job on deck.
    ---
    Name one knot, and never more than one.
replies:
  - content: [text: Use a bowline.]
steps:
  - prompt: /knots
  - wait: result
expect:
  - line: {type: result, result: Use a bowline.}
