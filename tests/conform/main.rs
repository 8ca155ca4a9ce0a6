//! Runs the built `conform` as its users do.

#[cfg(unix)]
mod proxy;
mod support;
mod wire;
