//! What the tests share.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

pub const PINNED_CLI: &str = "npm:2.1.358";

/// A path in the repository.
pub fn repo(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The built command, started in `dir`.
pub fn conform(dir: &Path, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
    restore_signals();
    let mut command = Command::new(env!("CARGO_BIN_EXE_conform"));
    command.args(args).current_dir(dir).env_remove("CLICOLOR_FORCE");
    command
}

/// `cargo test &` ignores SIGINT, `nohup` ignores SIGHUP, and children inherit that. A signal that is caught is reset
/// in a child, so these are caught and then acted on as usual.
pub fn restore_signals() {
    #[cfg(unix)]
    {
        use signal_hook::consts::{SIGHUP, SIGINT};
        static ONCE: std::sync::Once = std::sync::Once::new();
        let restore =
            |signal| signal_hook::flag::register_conditional_default(signal, std::sync::Arc::new(true.into()));
        ONCE.call_once(|| _ = [SIGHUP, SIGINT].map(|signal| restore(signal).unwrap()));
    }
}

/// Ends the test run unless it is dropped in time, since nothing can interrupt a blocked read or wait.
pub struct Limit {
    _alive: Sender<()>,
}

impl Limit {
    pub fn minutes(minutes: u64) -> Self {
        let ((alive, dropped), test) = (mpsc::channel(), thread::current());
        thread::spawn(move || {
            if dropped.recv_timeout(Duration::from_mins(minutes)) == Err(RecvTimeoutError::Timeout) {
                // `eprintln!` would be captured, and lost with the process.
                let message =
                    format!("{} has waited {minutes} minutes for a process\n", test.name().unwrap_or("a test"));
                let _ = std::io::Write::write_all(&mut std::io::stderr(), message.as_bytes());
                std::process::exit(101);
            }
        });
        Self { _alive: alive }
    }
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_mins(1);
    while !holds() {
        assert!(Instant::now() < deadline, "waited in vain for {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that stdout or stderr holds the text. On Windows a `/` in it also stands for `\`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let has_path = |output: &str| cfg!(windows) && output.replace('\\', "/").contains(text);
        let found = [&self.stdout, &self.stderr].iter().any(|output| output.contains(text) || has_path(output));
        assert!(found, "no {text:?} in stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}

/// Runs the command to its end.
pub fn run(dir: &Path, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Ran {
    let _limit = Limit::minutes(20);
    conform(dir, args).output().unwrap().into()
}

/// A shell command with which a fake CLI takes a reply from the scripted API, as the real one does in each turn.
#[cfg(unix)]
pub const ASK_API: &str = r#"bash -c 'exec 3<>/dev/tcp/127.0.0.1/${ANTHROPIC_BASE_URL##*:}
    printf "POST /v1/messages HTTP/1.0\r\ncontent-length: 27\r\n\r\n%s" "{\"model\":\"m\",\"messages\":[]}" >&3
    read -r status <&3' </dev/null"#;

/// Writes `claude` into the folder: a CLI that asks the API at each prompt, and plays the capture.
#[cfg(unix)]
pub fn install_playing_cli(folder: &Path, capture: &Path) {
    std::fs::create_dir_all(folder).unwrap();
    run(folder, ["shim", "player", "--lenient", "--play", capture.to_str().unwrap()]).exits(0);
    let player = folder.join("player/claude");
    let cli = format!(
        r#"case $* in --version) ;; *--input-format*)
            while read -r line; do case $line in *'"type":"user"'*) {ASK_API} ;; esac; printf '%s\n' "$line"; done |
                '{player}' "$@"; exit ;;
            *) {ASK_API} ;; esac; exec '{player}' "$@""#,
        player = player.display()
    );
    install_script(&folder.join("claude"), &cli);
}

/// Writes a shell script that can be run.
#[cfg(unix)]
pub fn install_script(path: &Path, script: &str) {
    let draft = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&draft, format!("#!/bin/sh\n{script}\n")).unwrap();
    std::fs::create_dir_all(path.with_file_name("")).unwrap();
    // A file that this process wrote could be open in a child that another test is starting, and so not run.
    assert!(Command::new("install").arg(draft.path()).arg(path).status().unwrap().success());
}
