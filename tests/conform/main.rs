//! Runs the built `conform` as its users do.

mod fakes;
mod installer;
#[cfg(unix)]
mod proxy;
mod sdk;
mod real_cli;
mod scenario_driver;
mod scenario_files;
mod scripted_api;
mod shim;
mod support;
mod wire;
