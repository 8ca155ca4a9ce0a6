//! A short way through the commonest line: a delta, with its keys in the CLI's own order.
//!
//! Whole runs of keys are compared at once. A line that differs in any way is left to the general reader.

use super::body::Body;
use super::message::Message;
use super::parser::Parser;
use super::stream::{Delta, EventBody, StreamEvent};

impl<'a> Message<'a> {
    /// Reads as far as the `uuid`. With `None`, the message is unchanged.
    #[inline]
    pub(super) fn begin_delta(&mut self, json: &mut Parser<'a>) -> Option<()> {
        let kind = json.after(r#"{"type":"#)?.exact("stream_event")?;
        let event = json.after(r#","event":{"type":"#)?.exact("content_block_delta")?;
        let index = json.after(r#","index":"#)?.count().ok()??;
        json.after(r#","delta":{"type":"#)?;
        let (delta_kind, delta) = if let Some(kind) = json.exact("text_delta") {
            (kind, Delta::Text(json.after(r#","text":"#)?.string().ok()??))
        } else if let Some(kind) = json.exact("thinking_delta") {
            let text = json.after(r#","thinking":"#)?.string().ok()??;
            let tokens = json.after(r#","estimated_tokens":"#).map_or(Ok(None), Parser::count).ok()?;
            (kind, Delta::Thinking { text, tokens: tokens.unwrap_or(0) })
        } else {
            let kind = json.exact("input_json_delta")?;
            json.after(r#","partial_json":"#)?.skip().ok()?;
            (kind, Delta::Other)
        };
        let session_id = json.after(r#"}},"session_id":"#)?.plain()?;
        let uuid = json.after(r#","parent_tool_use_id":null,"uuid":"#)?.plain()?;
        let body = EventBody::BlockDelta { index, kind: delta_kind, delta };
        (self.kind, self.session_id, self.uuid) = (Some(kind), Some(session_id), Some(uuid));
        self.body = Body::Stream(StreamEvent { kind: event, body });
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn read(line: &str) -> Option<String> {
        let mut message = Message::default();
        message.read(&mut Parser::at(line, 0)).ok()?;
        Some(format!("{message:?}").replace("start: 1,", "start: 0,"))
    }

    #[test]
    fn it_reads_real_deltas_and_damaged_ones_as_the_general_reader_does() {
        let mut count = 0;
        for name in ["thinking-summarized", "thinking-omitted", "permission-allow"] {
            let capture = fs::read_to_string(format!("{}/captures/{name}.jsonl", env!("CARGO_MANIFEST_DIR"))).unwrap();
            let deltas =
                capture.lines().filter(|it| it.contains("content_block_delta") && !it.contains("signature_delta"));
            for line in deltas.map(|it| it.split_once(r#""msg":"#).unwrap().1) {
                assert!(Message::default().begin_delta(&mut Parser::at(line, 0)).is_some(), "{line}");
                count += 1;
                for (at, character) in line.char_indices().skip(1) {
                    for other in ["", "0", "\"", "\\n", "}", ",", " ", &character.to_string()] {
                        let rest = [&line[1..at], other, &line[at + character.len_utf8()..]].concat();
                        // A space after the brace closes the short way, and one before it keeps the other spans equal.
                        assert_eq!(read(&format!(" {{{rest}")), read(&format!("{{ {rest}")), "{rest}");
                    }
                }
            }
        }
        assert!(count >= 6, "{count}");
    }
}
