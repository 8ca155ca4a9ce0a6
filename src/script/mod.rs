//! What stands in for the API and the CLI: scenarios, and the player of captures.

pub mod client;
pub mod player;
pub mod scenario;
