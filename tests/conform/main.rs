//! Runs the built `conform` as its users do.

mod adapters;
mod client_rules;
mod edit;
mod fakes;
mod forms;
mod installer;
#[cfg(unix)]
mod proxy;
mod real_cli;
mod replay;
mod scenario_driver;
mod scenario_files;
mod scripted_api;
mod sdk;
mod shim;
mod show;
mod support;
mod wire;
mod wire_rules;
