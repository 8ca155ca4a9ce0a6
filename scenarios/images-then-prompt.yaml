description: One prompt holds two images of different types, and the next holds none.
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
          media_type: image/jpeg
          data: /9j/4AAQSkZJRgABAQAAAQABAAD/2wBDABALDA4MChAODQ4SERATGCgaGBYWGDEjJR0oOjM9PDkzODdASFxOQERXRTc4UG1RV19iZ2hnPk1xeXBkeFxlZ2P/2wBDARESEhgVGC8aGi9jQjhCY2NjY2NjY2NjY2NjY2NjY2NjY2NjY2NjY2NjY2NjY2NjY2NjY2NjY2NjY2NjY2NjY2P/wAARCAAIAAgDASIAAhEBAxEB/8QAFQABAQAAAAAAAAAAAAAAAAAAAAX/xAAUEAEAAAAAAAAAAAAAAAAAAAAA/8QAFQEBAQAAAAAAAAAAAAAAAAAABQb/xAAUEQEAAAAAAAAAAAAAAAAAAAAA/9oADAMBAAIRAxEAPwCcAGT7/9k=
  - wait: result
  - prompt: Which is on the port side?
  - wait: result
expect:
  - {line: {type: result, is_error: false}, count: 2}
