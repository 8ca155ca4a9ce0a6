//! A project in which fake programs stand in for the CLI, npm and clients.

use std::path::PathBuf;
use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

use crate::fake_process::Process;
use crate::fake_programs::{Programs, Third};
use crate::support::{conform, eventually};

/// A folder with `bin/` on `PATH`, and with conform's cache and temporary files inside it.
pub struct Bench {
    folder: TempDir,
    pub programs: Arc<Programs>,
}

impl Bench {
    pub fn new() -> Self {
        let bench = Self { folder: tempfile::tempdir().unwrap(), programs: Programs::new() };
        for folder in ["bin", "tmp"] {
            fs::create_dir(bench.path(folder)).unwrap();
        }
        bench
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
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
    #[cfg(unix)]
    pub fn program(&self, name: &str, script: &str) -> &Self {
        let script = format!("BENCH='{}'\n{script}", self.folder.path().display());
        crate::support::install_script(&self.path("bin").join(name), &script);
        self
    }

    /// Writes `bin/fake-cli`, release 2.1.300, which answers `initialize` and then runs the script.
    #[cfg(unix)]
    pub fn cli(&self, script: &str) -> &Self {
        let opening = r#"[ "$1" = --version ] && { echo '2.1.300 (Claude Code)'; exit; }
            respond() { read -r line; id=${line#*request_id\":\"}
                echo '{"type":"control_response","response":{"subtype":"success","request_id":"'"${id%%\"*}"'"}}'; }
            result() { echo '{"type":"result","subtype":"success","is_error":false,"session_id":"s1"}'; }"#;
        let respond = if script.starts_with("refuse;") { "refuse() { :; }" } else { "respond" };
        self.program("fake-cli", &format!("{opening}\n{respond}\n{script}"))
    }

    /// Puts a program on `PATH`.
    pub fn fake(&self, name: &str, behaviour: impl Fn(&mut Process) + Send + Sync + 'static) -> &Self {
        self.programs.define(name, behaviour);
        self
    }

    /// Makes `fake-cli` release 2.1.300, which answers `initialize` and then behaves as given.
    pub fn fake_cli(&self, behaviour: impl Fn(&mut Process) + Send + Sync + 'static) -> &Self {
        self.silent_cli(move |cli| {
            cli.respond();
            behaviour(cli)
        })
    }

    /// The same, with no answer to `initialize`.
    pub fn silent_cli(&self, behaviour: impl Fn(&mut Process) + Send + Sync + 'static) -> &Self {
        self.fake("fake-cli", move |cli| match cli.has_arg("--version") {
            true => cli.say("2.1.300 (Claude Code)").exit(0),
            false => behaviour(cli),
        })
    }

    /// conform, with nothing of the user's environment.
    pub fn conform(&self, args: &str) -> Command {
        // A fake CLI can play only the bench's own scenarios.
        let settings = std::fs::read_to_string(self.path("conform.toml")).unwrap_or_default();
        if self.path("scenarios").is_dir() && !settings.contains("built_in_scenarios") {
            self.write("conform.toml", &format!("built_in_scenarios = false\n{settings}"));
        }
        let mut command = conform(self.folder.path(), args.split(' '));
        let path = [self.path("bin"), self.programs.folder().into(), "/usr/bin".into(), "/bin".into()];
        command.env_clear().env("PATH", env::join_paths(&path[..if cfg!(unix) { 4 } else { 2 }]).unwrap());
        command.envs(["SystemRoot", "PATHEXT"].into_iter().filter_map(|name| Some((name, env::var_os(name)?))));
        command.envs(["TMPDIR", "TMP"].map(|name| (name, self.path("tmp")))).env("CONFORM_CACHE", self.path("cache"));
        command
    }

    /// Asserts that every fake program has ended, some of them after `start_children`, and that conform's temporary
    /// folders are gone.
    #[track_caller]
    pub fn assert_nothing_is_left(&self) {
        assert!(self.programs.children.load(SeqCst) > 0);
        eventually("every process to end", || self.programs.running.load(SeqCst) == 0);
        eventually("the temporary folders to go", || self.list("tmp").is_empty());
    }

    /// Sends the signal once `start_children` has run, and gives the exit status. Windows has only `KILL`.
    pub fn signal(&self, child: Child, signal: &str) -> Option<i32> {
        eventually("the children to start", || self.programs.children.load(SeqCst) >= 3);
        end_by(signal, child)
    }

    /// A behaviour that starts children of each kind, and then waits to be killed.
    pub fn hang_with_children(&self) -> impl Fn(&mut Process) + Send + Sync + use<> {
        let programs = self.programs.clone();
        move |process| {
            programs.start_children(process, Third::WithNoEnvironmentOrGroup);
            process.hang()
        }
    }
}

impl Drop for Bench {
    /// Behaviours can hold the programs, which would then never be dropped.
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(self.programs.folder());
    }
}

/// Sends the signal, and gives the exit status.
pub fn end_by(signal: &str, mut child: Child) -> Option<i32> {
    match signal {
        "KILL" => child.kill().unwrap(),
        _ => assert!(
            Command::new("sh").arg("-c").arg(format!("kill -s {signal} {}", child.id())).status().unwrap().success()
        ),
    }
    eventually("conform to end", || child.try_wait().unwrap().is_some());
    child.wait().unwrap().code()
}
