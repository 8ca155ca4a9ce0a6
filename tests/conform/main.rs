//! Runs the built `conform` as its users do.

#[cfg(unix)]
mod proxy;
mod sdk;
mod shim;
mod support;
mod wire;
