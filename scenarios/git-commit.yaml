description: A commit that a tool makes is reported on the wire. This needs git.
args: [--allowedTools, Bash]
# Fixed dates give the commit the same hash each time.
env: {GIT_AUTHOR_DATE: "@1000000000 +0000", GIT_COMMITTER_DATE: "@1000000000 +0000"}
replies:
  - content:
      - tool:
          name: Bash
          input:
            command: >-
              git init -q -b main && git -c user.name=conform -c user.email=noreply@example.com
              commit --allow-empty -m Start
  - content: [text: It is committed.]
steps:
  - prompt: Commit it.
  - wait: result
expect:
  - line: {subtype: vcs_state_changed, kind: commit}
