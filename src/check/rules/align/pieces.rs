//! Puts a text together again that a client has spread over several blocks, as a chat with a limit on messages does.

use super::Alignment;
use super::decoration::{common_start, is_cursor, readings};
use crate::check::view::{Block, View};

/// A block of this many bytes may end anywhere. A shorter one must end a line, or it is a delta shown as a message.
const LONG_PIECE: usize = 500;

/// Nothing if no text is spread.
pub fn rejoined(alignment: &Alignment, view: &View) -> Option<View> {
    let mut whole = None::<View>;
    for found in alignment.found.iter().rev().filter(|it| it.expected.class.is_prose()) {
        let (text, first) = (&found.expected.text, found.block);
        if found.range.len() >= text.len() || !first.text[found.range.end..].trim().is_empty() {
            continue;
        }
        let (mut end, mut length, mut count, mut tail) = (found.range.len(), found.range.len(), 0, "");
        let is_kin = |block: &&Block| (block.kind, block.thread()) == (first.kind, first.thread());
        for block in view.blocks[found.at + 1..].iter().take_while(is_kin) {
            let rest = text[end..].trim_start();
            let start = text.len() - rest.len();
            let goes_on = |piece: &str| {
                let same = common_start(piece, rest);
                (same > 0 && (same == rest.len() || is_cursor(&piece[same..]))).then_some(same)
            };
            let may_break = length >= LONG_PIECE || text[end..start].contains('\n');
            let next = readings(block.text.trim()).find_map(|piece| Some((piece, goes_on(piece)?)));
            let Some((piece, same)) = next.filter(|_| may_break && tail.is_empty()) else { break };
            (end, length, count, tail) = (start + same, same, count + 1, &piece[same..]);
        }
        if count > 0 {
            let blocks = &mut whole.get_or_insert_with(|| view.clone()).blocks;
            blocks[found.at].text = [&first.text[..found.range.start], &text[..end], tail].concat();
            blocks.drain(found.at + 1..blocks.len().min(found.at + 1 + count));
        }
    }
    whole
}
