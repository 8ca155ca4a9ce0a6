//! The official SDKs, recorded through the stand-in from the real CLI and then played back without it.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::json;
use tempfile::tempdir;

use crate::shim::shim;
use crate::subjects::{python_sdk, succeed, typescript_sdk};
use crate::support::{PINNED_CLI, conform, repo};

fn sees_the_same_when_played(interpreter: &Path, program: &Path) {
    let dir = tempdir().unwrap();
    let dir = dir.path();
    let recorder = shim(dir, &["--record", "sessions", "--cli", PINNED_CLI]);
    let mut api = conform(dir, [OsString::from("api"), repo("tests/sdk/replies.yaml").into(), "--".into()]);
    let live = succeed(api.args([interpreter, program, &recorder])).says("The area is 42 m").says("Goodbye.").json();
    assert_eq!(live["calls"], json!(["hook mcp__ruler__area", "permission mcp__ruler__area", "tool 6x7"]));
    assert_eq!(fs::read_dir(dir.join("sessions")).unwrap().count(), 1);

    // The API has ended with the recording, and with no PATH no CLI can be found.
    let play = |options: &[&str], runs| {
        let player = shim(dir, &[&["--play", "sessions", "--timeout", "60"], options].concat());
        for run in 1..=runs {
            let mut client = Command::new(interpreter);
            client.args([program, &player]).current_dir(dir).env_clear().env("HOME", dir);
            let played = succeed(client.envs(std::env::var_os("SYSTEMROOT").map(|root| ("SYSTEMROOT", root))));
            assert_eq!((played.json(), &*played.stderr), (live.clone(), ""), "run {run} with {options:?}");
        }
    };
    play(&[], 20);
    play(&["--fault", "split", "--fault", "stall=0.2", "--pace"], 1);
}

#[test]
#[ignore = "installs the TypeScript SDK and the real CLI with npm"]
fn the_typescript_sdk_sees_the_same_20_times_out_of_20() {
    let program = typescript_sdk().join("client.mjs");
    fs::copy(repo("tests/sdk/client.mjs"), &program).unwrap();
    sees_the_same_when_played(&which::which("node").unwrap(), &program);
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "installs the Python SDK with pip, and the real CLI with npm"]
    fn the_python_sdk_sees_the_same_20_times_out_of_20() {
        sees_the_same_when_played(python_sdk(), &repo("tests/sdk/client.py"));
    }
}
