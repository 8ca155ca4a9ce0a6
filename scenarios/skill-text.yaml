description: The model uses a skill, whose instructions then come as a `user` line that no person wrote.
files:
  .claude/skills/knots/SKILL.md: |
    ---
    name: knots
    description: Chooses a knot for a job on deck.
    ---
    Name one knot, and never more than one.
answers:
  - {to: control_request/can_use_tool, with: {behavior: allow}}
replies:
  - content:
      - tool: {name: Skill, input: {skill: knots}}
  - content: [text: Use a bowline.]
steps:
  - prompt: Which knot holds a mooring line?
  - wait: result
expect:
  - line: {type: user, isSynthetic: true, message.content: {text: "*Name one knot*"}}
