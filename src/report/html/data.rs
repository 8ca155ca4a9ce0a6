//! What the script is told of one capture. `script/data.js` has the same types.

use serde::Serialize;

use super::blocks::Blocks;
use super::shown::shown;
use super::wire::Wire;
use crate::capture::{Capture, ReadError};
use crate::check::transcript::{Language, Options, Transcript};
use crate::text;

/// How much of its captures one page holds, well within the longest string that a browser takes.
pub const PAGE_BYTES: usize = 128 << 20;

/// How many lines of one capture it holds, within the greatest height that a browser scrolls.
const CAPTURE_LINES: usize = 500_000;

#[derive(Default, Serialize)]
pub struct Data {
    files: Vec<String>,
    language: &'static str,
    status: String,
    #[serde(flatten)]
    blocks: Blocks,
    #[serde(flatten)]
    wire: Wire,
    /// Why the rest of the capture is missing.
    pub shortfall: Option<String>,
}

#[derive(Debug, thiserror::Error)]
enum Stop {
    #[error(
        "This capture is left out from line {0} on: a page holds {CAPTURE_LINES} lines of a capture, \
         and {mebibytes} MiB in all. The findings cover the whole capture.",
        mebibytes = PAGE_BYTES >> 20
    )]
    Full(u64),
    #[error("The capture could not be read again for this page: {0}")]
    Unreadable(#[from] ReadError),
}

/// Reads as much as there is `room` for, and takes that from it.
pub fn read(capture: &Capture, options: Options, room: &mut usize) -> Data {
    let (mut data, mut transcript) = (Data::default(), Transcript::new(options));
    let read = capture.read(|entry| {
        if *room == 0 || data.wire.len() == CAPTURE_LINES {
            return Err(Stop::Full(entry.line));
        }
        *room = room.saturating_sub(data.wire.push(entry));
        data.blocks.notice(entry);
        data.blocks.extend(&transcript.push(entry), options.language);
        Ok(())
    });
    data.blocks.extend(&transcript.finish(), options.language);
    let session = transcript.session();
    let status = [session.model().map(shown), Some(options.language.status_line(session.view()))];
    Data {
        files: capture.files().iter().map(|file| shown(file.as_os_str().as_encoded_bytes())).collect(),
        language: if options.language == Language::Ja { "ja" } else { "en" },
        status: status.into_iter().flatten().filter(|_| read.is_ok()).collect::<Vec<_>>().join(" · "),
        shortfall: read.err().map(|stop| text::one_line(&stop.to_string()).into_owned()),
        ..data
    }
}

impl Data {
    /// With no `<`, since only that can end a script element or start a comment in it.
    pub fn json(&self) -> String {
        serde_json::to_string(self).unwrap_or_default().replace('<', "\\u003c")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_page_says_where_it_stops() {
        let capture = Capture::in_memory("text.jsonl", &include_bytes!("../../../captures/text.jsonl")[..]);
        let mut room = 1;
        let data = read(&capture, Options::default(), &mut room);
        assert_eq!((data.wire.len(), room), (1, 0));
        assert!(data.shortfall.unwrap().contains("left out from line 2 on"));
    }
}
