description: Answers as models write them, with paragraphs, a list, code, a table and Japanese, around a tool call.
files:
  tides.csv: "port,height\nOslo,0.4\nKobe,1.6\n"
replies:
  - content:
      - text: "I'll read `tides.csv` first:"
      - tool: {name: Read, input: {file_path: tides.csv}}
  - content:
      - text: |-
          ## High water

          Two ports are listed, and **both** are safe while `draft < height && wind <= 6`.
          See [the almanac](https://example.com/tides?port=Oslo&day=1) for "spring" tides.

          1. Oslo is shallow, so:
             - wait for the flood
             - keep to the *east* side
          2. 神戸の満潮は午前六時です。波は穏やかで、出港できます。🌊

          ```rust
          fn is_safe(heights: &Vec<f32>) -> bool {
          	let path = "C:\tides\new";

              heights.iter().all(|height| *height > 0.3)
          }
          ```

          | Port | Height (m) |
          |------|-----------:|
          | Oslo |        0.4 |
          | Kobe |        1.6 |

          > Write <b> as &lt;b&gt; in the report, and pay $5 at the dock.
steps:
  - prompt: "Read tides.csv & tell me:\n\n  is a draft < 0.3 m \"safe\"? 日本語でも。"
  - wait: result
expect:
  - line: {type: result, is_error: false, result: "## High water*神戸*| Kobe |*dock."}
