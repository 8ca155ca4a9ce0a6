//! Checks a client of the Claude Code CLI's stream-json protocol against recorded sessions.

mod capture;

mod cli;

mod live;

mod platform;

mod player;

mod scenario;

mod protocol;

mod session;

mod text;

mod transcript;

mod view;

#[doc(hidden)]
pub use cli::main;
