//! Installs and compares releases of the CLI.

pub mod bisect;
pub mod concern;
pub mod drift;
pub mod gate;
pub mod history;
pub mod installer;
pub mod runs;
