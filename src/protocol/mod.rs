//! Typed messages, and the catalogue of known kinds.
//!
//! A line is parsed once, into types that borrow from it and remember where each value stood.

mod body;
mod content;
pub mod fields;
mod json;
pub mod kinds;
mod message;
pub mod models;
mod parser;
pub mod path;
pub mod release;
pub mod shape;
mod stream;
mod summary;
mod turn;

pub use body::{Assistant, Body, Request, Response, System, TurnResult, User};
pub use content::{Part, ToolResult, ToolUse};
pub use json::{Raw, Span, Str, escape, mend_surrogates, without_lone_surrogates};
pub use message::{Message, Oddity};
pub use parser::{NESTING_LIMIT, Parser, SyntaxError};
pub use stream::{Delta, EventBody};
pub use summary::TaskNews;
pub use turn::TurnRole;

/// How long a turn may be silent before a client gives it up.
pub const SILENCE_MS: u64 = 10 * 60 * 1000;

/// How many of a message's latest blocks may be streaming at once. The API sends one at a time.
pub const OPEN_BLOCKS: usize = 64;

/// The model that the CLI names on messages which it wrote itself.
pub const SYNTHETIC_MODEL: &str = "<synthetic>";
