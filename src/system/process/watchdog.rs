//! A second process that cleans up when conform dies with no chance to, as by SIGKILL or a closed terminal.
//!
//! It is conform's own executable. It reads from a pipe what there is to clean up, and acts when the pipe closes,
//! which happens however conform ends. It runs only while there is something to watch.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

use super::members;
use crate::system::platform::{children, files};

const ARGUMENT: &str = "--conform-watchdog";

#[derive(Serialize, Deserialize)]
enum Leftover {
    /// The processes that have this entry in their environment.
    Marked(String),
    /// A process and its group.
    Process(u32),
    Path(OsString),
}

/// A watch's number, and what it adds. With nothing to add, the watch is over.
type Order = (u64, Option<Leftover>);

struct State {
    /// `None` in a program that only links the library, and so would not act as the watchdog.
    executable: Option<PathBuf>,
    process: Option<Child>,
    open: usize,
    last: u64,
}

fn state() -> MutexGuard<'static, State> {
    static STATE: Mutex<State> = Mutex::new(State { executable: None, process: None, open: 0, last: 0 });
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl State {
    fn send(&mut self, order: &Order) {
        let pipe = self.process.as_mut().and_then(|process| process.stdin.as_mut());
        if let Some((pipe, line)) = pipe.zip(serde_json::to_string(order).ok()) {
            // If someone has killed the watchdog, conform still cleans up by itself.
            let _ = pipe.write_all((line + "\n").as_bytes());
        }
    }

    fn stop(&mut self) {
        // Waiting closes the pipe first.
        let _ = self.process.take().map(|mut process| process.wait());
    }
}

/// Processes and paths that must go if conform dies before this is dropped.
pub struct Watch(u64);

impl Watch {
    pub fn begin() -> Self {
        let mut state = state();
        if let (0, Some(executable)) = (state.open, &state.executable) {
            let warn = |error: &_| drop(writeln!(io::stderr(), "conform: warning: cannot start its watchdog: {error}"));
            state.process = start(executable).inspect_err(warn).ok();
        }
        state.open += 1;
        state.last += 1;
        Self(state.last)
    }

    /// A file, or a folder with all that is in it.
    pub fn path(&self, path: &Path) {
        self.add(Leftover::Path(path.into()));
    }

    pub(super) fn marked(&self, mark: &str) {
        self.add(Leftover::Marked(mark.into()));
    }

    pub(super) fn process(&self, id: u32) {
        self.add(Leftover::Process(id));
    }

    fn add(&self, leftover: Leftover) {
        state().send(&(self.0, Some(leftover)));
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let mut state = state();
        state.send(&(self.0, None));
        state.open -= 1;
        if state.open == 0 {
            state.stop();
        }
    }
}

/// It has no environment and a group of its own, so that whatever is aimed at conform misses it.
fn start(executable: &Path) -> io::Result<Child> {
    let mut command = Command::new(executable);
    command.arg(ARGUMENT).env_clear().stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    children::lead_group(&mut command);
    command.spawn()
}

/// Has all that is watched cleaned up, and then ends this process.
pub(super) fn exit(status: i32) -> ! {
    let mut state = state();
    state.stop();
    std::process::exit(status)
}

/// Call this first in `main`. It returns unless this process is the watchdog.
pub fn install() {
    if env::args_os().skip(1).ne([ARGUMENT]) {
        state().executable = env::current_exe().ok();
        return;
    }
    let mut watches: BTreeMap<u64, Vec<Leftover>> = BTreeMap::new();
    for (watch, added) in
        serde_json::Deserializer::from_reader(io::stdin().lock()).into_iter::<Order>().map_while(Result::ok)
    {
        match added {
            Some(leftover) => watches.entry(watch).or_default().push(leftover),
            None => drop(watches.remove(&watch)),
        }
    }
    let (mut marks, mut processes, mut paths) = (Vec::new(), Vec::new(), Vec::new());
    for leftover in watches.into_values().flatten() {
        match leftover {
            Leftover::Marked(mark) => marks.push(mark),
            Leftover::Process(id) => processes.push(id),
            Leftover::Path(path) => paths.push(path),
        }
    }
    members::kill(&marks, &processes);
    processes.into_iter().for_each(children::kill_group);
    for path in paths.iter().map(Path::new) {
        members::kill_hidden_in(path);
        files::remove(path);
    }
    std::process::exit(0)
}
