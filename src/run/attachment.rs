//! The files that a person attaches to a prompt, and whether they reach the CLI.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

/// Each kind of file: its media type, its extension and its first bytes.
const KINDS: [(&str, &str, &[u8]); 5] = [
    ("image/png", "png", b"\x89PNG"),
    ("image/jpeg", "jpg", b"\xff\xd8"),
    ("image/gif", "gif", b"GIF8"),
    ("image/webp", "webp", b"RIFF"),
    ("application/pdf", "pdf", b"%PDF"),
];

#[derive(Clone, Debug, PartialEq)]
pub struct Attachment {
    pub extension: &'static str,
    pub bytes: Vec<u8>,
}

impl Attachment {
    /// Nothing unless the content block holds a file that is what it says.
    pub fn of(block: &Value) -> Option<Self> {
        let source = &block["source"];
        let (media_type, extension, start) = KINDS.into_iter().find(|kind| source["media_type"] == kind.0)?;
        let kind = if media_type.starts_with("image") { "image" } else { "document" };
        let bytes = STANDARD.decode(source["data"].as_str()?).ok()?;
        let is_sound = block["type"] == kind && source["type"] == "base64" && bytes.starts_with(start);
        is_sound.then_some(Self { extension, bytes })
    }

    pub fn count_in(content: &Value) -> usize {
        content.as_array().into_iter().flatten().filter_map(Self::of).count()
    }

    /// A client may convert or shrink an image.
    pub fn is_sent_as(&self, other: &Self) -> bool {
        self == other || (self.extension != "pdf" && other.extension != "pdf")
    }
}
