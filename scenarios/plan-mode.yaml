description: In plan mode the model asks to leave it with a permission request, and approval changes the mode.
args: [--permission-mode, plan]
replies:
  - content:
      - text: My plan is to buy rope, then sail.
      - tool: {name: ExitPlanMode}
  - content: [text: I will start with the rope.]
steps:
  - prompt: Plan the trip.
  - wait: {request.subtype: can_use_tool, request.tool_name: ExitPlanMode}
  - answer: {behavior: allow}
  - wait: result
expect:
  - in_order:
      - {subtype: init, permissionMode: plan}
      - {subtype: status, status: null, permissionMode: default}
      - result/success
