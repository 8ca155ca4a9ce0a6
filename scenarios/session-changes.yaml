description: The client changes settings, renames the session and adds a folder between turns.
files:
  dock/.claude/skills/moor/SKILL.md: |
    ---
    name: moor
    description: Moors a boat.
    ---
    Tie it up.
replies:
  - content: [text: Oslo.]
  - content: [thinking: Peru is on the Pacific., text: Lima.]
steps:
  - prompt: What is the capital of Norway?
  - wait: result
  - request: {subtype: apply_flag_settings, settings: {language: English}}
  - request: {subtype: update_settings, source: localSettings, settings: {outputStyle: default}}
  - request: {subtype: set_max_thinking_tokens, max_thinking_tokens: 2000, thinking_display: summarized}
  - request: {subtype: generate_session_title, description: Capitals of the world}
  - request: {subtype: rename_session, title: Capitals}
  - request: {subtype: reload_output_styles}
  - request: {subtype: register_repo_root, directory: dock, reload_skills: true}
  - prompt: And of Peru?
  - wait: result
expect:
  - api: {reply: 2, thinking_display: summarized}
  - line: {subtype: session_title_changed, title: Capitals}
    since: 2.1.285
  - line: {subtype: commands_changed, commands.name: moor}
