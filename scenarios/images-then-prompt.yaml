description: One prompt holds two images, and the next holds none.
replies:
  - content: [text: One is red and one is green.]
  - content: [text: The red one is on the port side.]
steps:
  - prompt:
      - {type: text, text: "What colours are these buoys?"}
      - type: image
        source:
          type: base64
          media_type: image/png
          data: iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAIAAABLbSncAAAAEUlEQVR42mP4z8CAFTEMLQkAKP8/wc53yE8AAAAASUVORK5CYII=
      - type: image
        source:
          type: base64
          media_type: image/png
          data: iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAIAAABLbSncAAAAEElEQVR42mNgWMCAHQ0tCQChqSgBxAopVAAAAABJRU5ErkJggg==
  - wait: result
  - prompt: Which is on the port side?
  - wait: result
expect:
  - {line: {type: result, is_error: false}, count: 2}
