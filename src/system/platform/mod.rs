//! All that differs between Unix and Windows.

pub mod children;
pub mod files;
pub mod pipes;
pub mod signals;
