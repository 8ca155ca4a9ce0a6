description: A prompt holds an image beside its text, and the CLI echoes both.
args: [--replay-user-messages]
optional_flags: [--replay-user-messages]
replies:
  - content: [text: It is a small blue square.]
steps:
  - prompt:
      - {type: text, text: "What is in this picture?"}
      - type: image
        source:
          type: base64
          media_type: image/png
          data: iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAIAAABLbSncAAAAEElEQVR42mNgYPiPAw0pCQCpcD/B/MtF/AAAAABJRU5ErkJggg==
  - wait: result
expect:
  - line: {type: user, isReplay: true, message.content: {type: image, source.media_type: image/png}}
  - line: {type: result, is_error: false}
