//! Captures: their records, reading conform's and other people's files, and writing.

mod format;
mod writer;

pub use format::{ApiRequest, Exit, Header, Side};
pub use writer::Writer;
