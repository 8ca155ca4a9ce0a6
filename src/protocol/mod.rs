//! Typed messages, and the catalogue of known kinds.
//!
//! A line is parsed once, into types that borrow from it and remember where each value stood.

pub mod answers;
mod body;
mod content;
pub mod decisions;
pub mod declared;
mod delta;
pub mod fields;
pub mod history;
mod json;
pub mod kinds;
mod message;
pub mod models;
mod parser;
pub mod path;
mod prompts;
pub mod release;
pub mod shape;
mod stream;
mod summary;
mod turn;
pub mod wire;
pub mod wording;

pub use body::{Assistant, Body, Request, Response, System, TurnResult, User, in_tag, typed_command, unwrapped};
pub use content::{Part, ToolResult, ToolUse};
pub use json::{Raw, Span, Str, escape, in_json, mend_surrogates, unindented, value, without_lone_surrogates};
pub use message::{Message, Oddity};
pub use parser::{NESTING_LIMIT, Parser, SyntaxError};
pub use prompts::{PromptUuid, ResentLines, WaitingPrompts, fingerprint};
pub use stream::{Delta, EventBody};
pub use summary::TaskNews;
pub use turn::TurnRole;

/// How long a turn may be silent before a client gives it up.
pub const SILENCE_MS: u64 = 10 * 60 * 1000;

/// How many of a message's latest blocks may be streaming at once. The API sends one at a time.
pub const OPEN_BLOCKS: usize = 64;

/// Among `count` streamed blocks that wait for their `assistant` lines, the positions of those that a line may be
/// for: the oldest and the latest. Looking no further keeps the work linear.
pub fn finalizable(count: usize) -> impl Iterator<Item = usize> {
    let oldest = count.min(OPEN_BLOCKS);
    (0..oldest).chain(oldest.max(count.saturating_sub(OPEN_BLOCKS))..count)
}

/// The model that the CLI names on messages which it wrote itself.
pub const SYNTHETIC_MODEL: &str = "<synthetic>";

/// The slash commands after which the session has another id.
pub const SESSION_COMMANDS: [&str; 6] = ["/clear", "/reset", "/new", "/resume", "/fork", "/branch"];

/// Whether the text has the form of a session's or a line's id.
pub fn is_uuid(text: impl AsRef<[u8]>) -> bool {
    text.as_ref().len() == 36 && text.as_ref().iter().all(|byte| byte.is_ascii_hexdigit() || *byte == b'-')
}
