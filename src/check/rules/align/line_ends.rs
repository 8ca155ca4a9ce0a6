//! Reads CRLF as LF in a view, since a client on Windows or in a terminal may end its lines so.

use super::Expectation;
use crate::check::view::{Block, View};

/// Nothing if the view has no CRLF, or the wire has one too.
pub fn unified(expectation: &Expectation, view: &View) -> Option<View> {
    let has_return = |text: &str| memchr::memchr(b'\r', text.as_bytes()).is_some();
    if !view.blocks.iter().any(|it| has_return(&it.text)) || expectation.blocks.iter().any(|it| has_return(&it.text)) {
        return None;
    }
    let blocks = view.blocks.iter().map(|it| Block { text: it.text.replace("\r\n", "\n"), ..it.clone() });
    Some(View { blocks: blocks.collect(), ..view.clone() })
}
