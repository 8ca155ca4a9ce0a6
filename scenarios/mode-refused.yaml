description: Between two turns the client asks to bypass permissions, which its flags did not allow.
replies:
  - content: [text: Oslo.]
  - content: [text: Lima.]
steps:
  - prompt: What is the capital of Norway?
  - wait: result
  - request: {subtype: set_permission_mode, mode: bypassPermissions}
  - prompt: And of Peru?
  - wait: result
expect:
  - in_order:
      - {type: control_response, response.subtype: error}
      - {subtype: init, permissionMode: default}
