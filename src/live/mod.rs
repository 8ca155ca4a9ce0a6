//! What touches processes, sockets and clocks.

pub mod adapter;
pub mod api;
pub mod bisect;
pub mod client;
pub mod driver;
pub mod gate;
pub mod history;
pub mod installer;
pub mod platform;
pub mod play;
pub mod process;
pub mod proxy;
pub mod restarting;
pub mod shim;
pub mod stand_in;
