//! Puts off Ctrl-C and SIGTERM until children and temporary folders are gone.

use std::io;
use std::path::Path;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use tokio::sync::watch;

use super::watchdog::{self, Watch};
use crate::system::platform::children;

/// The exit status that a signal has asked for.
static SIGNAL: LazyLock<watch::Sender<Option<i32>>> = LazyLock::new(watch::Sender::default);
static STATE: Mutex<State> = Mutex::new(State { listening: false, cleanups: 0 });

struct State {
    listening: bool,
    cleanups: usize,
}

fn state() -> MutexGuard<'static, State> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl State {
    fn exit_if_due(&self) {
        if let (0, Some(status)) = (self.cleanups, *SIGNAL.borrow()) {
            watchdog::exit(status);
        }
    }
}

/// A promise to clean up. After a signal, conform exits as the last of these is dropped, so declare it before
/// whatever must be dropped first.
pub struct Cleanup(Watch);

impl Cleanup {
    /// Fails once a signal has come, so that no new work begins.
    pub fn begin() -> io::Result<Self> {
        let mut state = state();
        if SIGNAL.borrow().is_some() {
            return Err(interruption());
        }
        if !state.listening {
            listen()?;
            state.listening = true;
        }
        state.cleanups += 1;
        Ok(Self(Watch::begin()))
    }

    /// Has a temporary file or folder removed even if conform is killed.
    pub fn cover(&self, path: &Path) {
        self.0.path(path);
    }

    /// Ends when a signal has come, with the error to pass up.
    pub async fn interrupted(&self) -> io::Error {
        let _ = SIGNAL.subscribe().wait_for(Option::is_some).await;
        interruption()
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        let mut state = state();
        state.cleanups -= 1;
        state.exit_if_due();
    }
}

fn interruption() -> io::Error {
    io::Error::new(io::ErrorKind::Interrupted, "interrupted")
}

fn listen() -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let signal = {
        let _inside = runtime.enter();
        children::termination()?
    };
    std::thread::Builder::new().spawn(move || {
        SIGNAL.send_replace(Some(runtime.block_on(signal)));
        state().exit_if_due();
    })?;
    Ok(())
}
