//! What touches processes, sockets and clocks.

pub mod api;
pub mod driver;
pub mod installer;
pub mod process;
pub mod proxy;
