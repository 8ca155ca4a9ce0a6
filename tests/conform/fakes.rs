//! Shell scripts that stand in for the CLI and for npm.
#![cfg(unix)]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{conform, eventually};

/// A folder with `bin/` on `PATH`, and with conform's cache and temporary files inside it.
pub struct Bench(TempDir);

impl Bench {
    pub fn new() -> Self {
        let bench = Self(tempfile::tempdir().unwrap());
        for folder in ["bin", "tmp"] {
            fs::create_dir(bench.path(folder)).unwrap();
        }
        bench
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) -> &Self {
        fs::write(self.path(name), text).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn records(&self, name: &str) -> Vec<Value> {
        self.read(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Writes `bin/NAME`, in which `$BENCH` is this folder.
    pub fn program(&self, name: &str, script: &str) -> &Self {
        self.write("draft", &format!("#!/bin/sh\nBENCH='{}'\n{script}\n", self.0.path().display()));
        // A file that this process wrote could be open in a child that another test is starting, and so not run.
        let copied = Command::new("install").arg(self.path("draft")).arg(self.path("bin").join(name)).status();
        assert!(copied.unwrap().success());
        self
    }

    /// Writes `bin/fake-cli`, release 2.1.300, which answers `initialize` and then runs the script.
    pub fn cli(&self, script: &str) -> &Self {
        let opening = r#"[ "$1" = --version ] && { echo '2.1.300 (Claude Code)'; exit; }
            respond() { read -r line; id=${line#*request_id\":\"}
                echo '{"type":"control_response","response":{"subtype":"success","request_id":"'"${id%%\"*}"'"}}'; }
            result() { echo '{"type":"result","subtype":"success","is_error":false,"session_id":"s1"}'; }"#;
        let respond = if script.starts_with("refuse;") { "refuse() { :; }" } else { "respond" };
        self.program("fake-cli", &format!("{opening}\n{respond}\n{script}"))
    }

    /// conform, with nothing of the user's environment.
    pub fn conform(&self, args: &str) -> Command {
        let mut command = conform(self.0.path(), args.split(' '));
        command.env_clear().env("PATH", format!("{}:/usr/bin:/bin", self.path("bin").display()));
        command.env("TMPDIR", self.path("tmp")).env("CONFORM_CACHE", self.path("cache"));
        command
    }

    /// Asserts that the processes whose ids are in the file `pids`, and conform's temporary folders, are gone.
    #[track_caller]
    pub fn assert_nothing_is_left(&self) {
        let pids = self.read("pids");
        assert!(!pids.is_empty());
        for pid in pids.split_whitespace() {
            eventually(&format!("process {pid} to end"), || {
                let state = Command::new("ps").args(["-o", "stat=", "-p", pid]).output().unwrap().stdout;
                matches!(state.trim_ascii().first(), None | Some(b'Z'))
            });
        }
        eventually("the temporary folders to go", || self.list("tmp").is_empty());
    }
}

/// Starts a child in the shell's process group, and an orphan outside it, and then writes `pids`.
pub const START_CHILDREN: &str = r#"sleep 600 >/dev/null 2>&1 &
    orphan=$(perl -e 'setpgrp; exec "sleep", 600' >/dev/null 2>&1 </dev/null & echo $!)
    echo $$ $! $orphan > "$BENCH/new"; mv "$BENCH/new" "$BENCH/pids""#;

/// Sends the signal once the file exists, and gives the exit status.
pub fn signal_after(file: &Path, signal: &str, mut child: Child) -> Option<i32> {
    eventually(&file.display().to_string(), || file.exists());
    assert!(Command::new("sh").arg("-c").arg(format!("kill -s {signal} {}", child.id())).status().unwrap().success());
    eventually("conform to end", || child.try_wait().unwrap().is_some());
    child.wait().unwrap().code()
}
