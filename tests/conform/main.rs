//! Runs the built `conform` as its users do.

mod fakes;
mod installer;
#[cfg(unix)]
mod proxy;
mod real_cli;
mod scenario_driver;
mod scenario_files;
mod scripted_api;
mod sdk;
mod shim;
mod support;
mod wire;
