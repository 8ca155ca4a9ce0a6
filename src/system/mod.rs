//! Processes, signals and files, on Unix and on Windows.

pub mod platform;
pub mod process;
