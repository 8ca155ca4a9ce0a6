//! What the script is told of one capture. `script/data.js` has the same types.

use serde::Serialize;

use super::alignment::Stretch;
use super::blocks::Blocks;
use super::shown::shown;
use super::timeline::Timeline;
use crate::capture::{Capture, ReadError};
use crate::check::replay::release_in;
use crate::check::transcript::{Language, Options, Transcript};
use crate::text;

/// How much of its captures one page holds, well within the longest string that a browser takes.
pub const PAGE_BYTES: usize = 128 << 20;

/// How many lines of one capture it holds, within the greatest height that a browser scrolls.
const CAPTURE_LINES: usize = 500_000;

#[derive(Default, Serialize)]
pub struct Data {
    pub files: Vec<String>,
    language: &'static str,
    status: String,
    /// The first that the capture names.
    release: Option<String>,
    #[serde(flatten)]
    blocks: Blocks,
    #[serde(flatten)]
    pub timeline: Timeline,
    /// Why the rest of the capture is missing.
    pub omission: Option<String>,
    /// For a drift: the recording that this one is compared with, and the stretches of lines that both have.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old: Option<(Box<Data>, Vec<Stretch>)>,
}

#[derive(Debug, thiserror::Error)]
enum Omission {
    #[error(
        "This capture is left out from line {0} on: a page holds {CAPTURE_LINES} lines of a capture, \
         and {mebibytes} MiB in all. The findings cover the whole capture.",
        mebibytes = PAGE_BYTES >> 20
    )]
    Full(u64),
    #[error("The capture could not be read again for this page: {0}")]
    Unreadable(#[from] ReadError),
}

/// Reads until `bytes_left` runs out, and subtracts what it read.
pub fn read(capture: &Capture, options: Options, bytes_left: &mut usize) -> Data {
    let (mut data, mut transcript) = (Data::default(), Transcript::new(options));
    let read = capture.read(|entry| {
        if *bytes_left == 0 || data.timeline.len() == CAPTURE_LINES {
            return Err(Omission::Full(entry.line));
        }
        *bytes_left = bytes_left.saturating_sub(data.timeline.push(entry));
        data.release = data.release.take().or_else(|| Some(release_in(entry)?.to_string()));
        let rows = transcript.push(entry);
        data.blocks.observe(entry);
        data.blocks.extend(&rows, options.language);
        Ok(())
    });
    data.blocks.extend(&transcript.finish(), options.language);
    let session = transcript.session();
    let status = [session.model().map(shown), Some(options.language.status_line(session.view()))];
    let has_status = read.is_ok() && !data.blocks.prints_text;
    Data {
        files: capture.files().iter().map(|file| shown(file.as_os_str().as_encoded_bytes())).collect(),
        language: if options.language == Language::Ja { "ja" } else { "en" },
        status: status.into_iter().flatten().filter(|_| has_status).collect::<Vec<_>>().join(" · "),
        omission: read.err().map(|why| text::one_line(&why.to_string()).into_owned()),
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
        let mut bytes_left = 1;
        let data = read(&capture, Options::default(), &mut bytes_left);
        assert_eq!((data.timeline.len(), bytes_left), (1, 0));
        assert!(data.omission.unwrap().contains("left out from line 2 on"));
    }
}
