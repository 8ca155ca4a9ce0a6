//! What the fake program and its test say to each other, as lines of JSON.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// It lies beside the executable, with the extension `role`.
#[derive(Serialize, Deserialize)]
pub struct Role {
    pub name: String,
    pub test: SocketAddr,
}

/// The program's first line.
#[derive(Serialize, Deserialize)]
pub struct Start {
    pub role: String,
    pub executable: PathBuf,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub cwd: PathBuf,
}

/// The program answers each with a string or null, once it is done.
#[derive(Serialize, Deserialize)]
pub enum Order {
    /// The answer is the next line of stdin, or null at its end.
    Read,
    Write {
        to_stderr: bool,
        bytes: Vec<u8>,
        times: u64,
    },
    /// Copies stdin to stdout.
    Echo,
    /// Starts itself again with these arguments, and goes on.
    Spawn {
        args: Vec<String>,
        leaves_group: bool,
        clears_env: bool,
    },
    Exit(i32),
}
