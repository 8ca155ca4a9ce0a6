//! Captures: their records, reading conform's and other people's files, and writing.

mod as_seen;
mod command_line;
mod decode;
mod entry;
mod find;
mod format;
mod frames;
mod held;
mod indented;
mod kept;
mod line;
mod log;
mod order;
mod pair;
pub mod raw;
mod reader;
mod recognise;
mod remark;
mod schema;
mod senders;
mod session_file;
mod startup;
mod writer;

pub use entry::{Content, Entry, FlawKind, Form, Line, Position, Record, Silences};
pub use find::{FindError, files_in, find, find_where, is_capture};
pub use format::{ApiRequest, Exit, Header, Side};
pub use held::Held;
pub use kept::KeptEntry;
pub use reader::{Capture, LiveReader, ReadError};
pub use remark::{Lapse, Remark};
pub use schema::AnyLine;
pub use startup::Startup;
pub use writer::{LONGEST_LINE, Writer};
