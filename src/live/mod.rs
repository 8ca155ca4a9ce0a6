//! What touches processes, sockets and clocks.

pub mod proxy;
