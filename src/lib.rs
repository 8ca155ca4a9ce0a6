//! Checks a client of the Claude Code CLI's stream-json protocol against recorded sessions.
//!
//! Implement [`Client`] for your session's state, and call [`check`] in a test. This one keeps only the
//! compacting flag, so only the rules about that are checked:
//!
//! ```
//! use conform::{Client, Event, Lacks, Shows, View};
//!
//! #[derive(Default)]
//! struct StatusBar {
//!     compacting: bool,
//! }
//!
//! impl Client for StatusBar {
//!     const SHOWS: &[Shows] = &[Shows::Compacting];
//!     const LACKS: &[Lacks] = &[Lacks::EarlyCompacting];
//!
//!     fn handle(&mut self, event: Event) {
//!         match event {
//!             Event::Received { line, .. } => {
//!                 let message: serde_json::Value = serde_json::from_str(line).unwrap_or_default();
//!                 // A change of permission mode comes as a null status too.
//!                 let is_news = message["status"] != "requesting" && message["permissionMode"].is_null();
//!                 if message["subtype"] == "status" && is_news {
//!                     self.compacting = message["status"] == "compacting";
//!                 } else if message["subtype"] == "compact_boundary" || message["type"] == "result" {
//!                     self.compacting = false;
//!                 }
//!             }
//!             Event::Exit | Event::Silence | Event::Shutdown | Event::Switch | Event::Reload => {
//!                 self.compacting = false;
//!             }
//!             _ => {}
//!         }
//!     }
//!
//!     fn view(&self) -> View {
//!         let mut view = View::default();
//!         view.compacting = self.compacting;
//!         view
//!     }
//! }
//!
//! let report = conform::check("captures", StatusBar::default)?;
//! assert!(report.passed(), "{report}");
//! # Ok::<(), conform::Error>(())
//! ```
//!
//! Everything else is done with the `conform` command.

mod capture;
mod check;
mod cli;
mod clients;
mod library;
#[cfg(fuzzing)]
#[path = "tests/oracles.rs"]
pub mod oracles;
mod protocol;
mod releases;
mod report;
mod run;
mod scenario;
mod scrub;
mod shrink;
mod stand_in;
mod system;
#[cfg(test)]
mod tests;
mod text;

pub use check::exchange::Event;
pub use check::rules::{Lacks, Severity, Shows};
pub use check::view::{Block, BlockKind, State, TurnOutcome, View};
#[doc(hidden)]
pub use cli::main;
pub use library::{Client, Error, Finding, Report, Vary, check};
pub use protocol::without_lone_surrogates;
