//! Compares releases of the CLI.

pub mod bisect;
pub mod client;
pub mod drift;
pub mod gate;
pub mod history;
