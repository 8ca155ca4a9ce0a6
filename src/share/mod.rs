//! Makes a capture fit to attach to a bug report.

pub mod scrub;
pub mod shrink;
