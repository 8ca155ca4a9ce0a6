//! Compares releases of the CLI.

pub mod bisect;
pub mod drift;
pub mod gate;
