//! Judges a session and a client: from records to a view, findings and a transcript.

pub mod config;
pub mod exchange;
pub mod look;
pub mod reducer;
pub mod replay;
pub mod rows;
pub mod rules;
pub mod session;
pub mod skip;
pub mod snapshot;
pub mod transcript;
pub mod vary;
pub mod view;
