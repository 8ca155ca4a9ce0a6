//! Checks a client of the Claude Code CLI's stream-json protocol against recorded sessions.

mod capture;
mod cli;
mod config;
mod diff;
mod exchange;
mod live;
mod platform;
mod player;
mod protocol;
mod replay;
mod report;
mod rules;
mod scenario;
mod session;
mod snapshot;
mod text;
mod transcript;
mod view;

#[doc(hidden)]
pub use cli::main;
pub use exchange::Event;
pub use rules::{Lacks, Severity, Shows};
pub use view::{Block, BlockKind, State, View};
