description: With a variable set, the CLI installs plugins before the first turn, and says so.
env: {CLAUDE_CODE_SYNC_PLUGIN_INSTALL: "1"}
replies:
  - content: [text: Oslo.]
steps:
  - prompt: What is the capital of Norway?
  - wait: result
expect:
  - in_order: [{subtype: plugin_install, status: started}, {subtype: plugin_install, status: completed}, system/init]
