//! Records scenarios with releases of the CLI: for a gate, a bisection or the history.

pub mod bisect;
pub mod gate;
pub mod history;
