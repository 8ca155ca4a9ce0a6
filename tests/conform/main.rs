//! Runs the built `conform` as its users do.

mod support;
