//! An adapter, which is handed the lines of a capture.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use tokio::runtime::Runtime;

use super::child::Child;
use crate::capture::Exit;
use crate::check::exchange::{self, Answer, Ask, Event, Greeting};
use crate::check::replay::{ClientError, Subject};
use crate::check::rules::Profile;
use crate::check::view::View;
use crate::scrub;
use crate::system::platform::children;
use crate::system::process::Cleanup;

/// How many bytes of events may wait before the adapter is made to catch up.
const BATCH_BYTES: usize = 1 << 20;
/// An answer may be this long, and a few times what the adapter has been sent since it last forgot.
const ANSWER_BYTES: usize = 32 << 20;

/// An adapter that hangs on this many captures would likely hang on all, each time with a long wait.
const HANGS: usize = 3;

/// How to start an adapter.
#[derive(Clone)]
pub struct AdapterCommand {
    pub line: String,
    pub folder: PathBuf,
    pub timeout: Duration,
    pub scrubbing: scrub::Options,
}

/// After a crash or a hang it is started again for the next session.
pub struct Adapter {
    child: Child,
    runtime: Runtime,
    cleanup: Cleanup,
    pub command: AdapterCommand,
    has_failed: bool,
    pub has_timed_out: bool,
    /// On how many captures it has hung.
    hangs: usize,
    profile: Profile,
    /// How many bytes have not been written yet.
    queued: usize,
    asked: u64,
    view: View,
}

impl Adapter {
    /// Starts the command in the system's shell, and waits for its greeting.
    pub fn start(command: AdapterCommand) -> Result<Self, ClientError> {
        let mut adapter = Self::spawn(command).map_err(|it| ClientError(format!("can't start the adapter: {it}")))?;
        adapter.profile = adapter.ask(&Ask::Hello { version: exchange::VERSION }, "hello", |json| {
            Greeting::read(json).map(|greeting| greeting.profile())
        })?;
        Ok(adapter)
    }

    fn spawn(command: AdapterCommand) -> io::Result<Self> {
        let cleanup = Cleanup::begin()?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let mut shell = children::shell(&command.line);
        shell.current_dir(Path::new(".").join(&command.folder));
        let child = runtime.block_on(async { Child::start(&mut shell, ANSWER_BYTES, command.scrubbing.clone()) })?;
        let (has_failed, has_timed_out, hangs, profile, queued, asked, view) = Default::default();
        Ok(Self { child, runtime, cleanup, command, has_failed, has_timed_out, hangs, profile, queued, asked, view })
    }

    /// Starts it again if it has failed.
    pub fn revive(&mut self) -> Result<(), ClientError> {
        if self.has_failed {
            let hangs = self.hangs;
            *self = Self::start(self.command.clone())?;
            self.hangs = hangs;
        }
        Ok(())
    }

    fn queue(&mut self, line: &impl Serialize) {
        let before = std::mem::replace(&mut self.queued, self.child.queue(line));
        self.child.line_limit += 6 * (self.queued - before);
    }

    /// Sends what is queued and the request. `read` takes the answer apart.
    fn ask<T>(
        &mut self,
        ask: &Ask,
        name: &str,
        read: impl Fn(&serde_json::Value) -> Result<T, String>,
    ) -> Result<T, ClientError> {
        self.queue(ask);
        self.child.flush();
        self.queued = 0;
        let Self { child, cleanup, command: AdapterCommand { timeout, .. }, has_timed_out, .. } = self;
        let line = self.runtime.block_on(async {
            tokio::select! {
                line = child.next_line() => line,
                error = cleanup.interrupted() => Err(format!("was {error}")),
                () = tokio::time::sleep(*timeout) => {
                    *has_timed_out = true;
                    Err(format!(
                        "did not answer `{name}` within {} s; end each answer with a newline and flush stdout, or raise --timeout",
                        timeout.as_secs_f32(),
                    ))
                }
            }
        });
        let fault = match (line, &self.child.exit) {
            (Err(fault), _) => fault,
            (Ok(Some(line)), _) => match exchange::parsed(&line).and_then(|json| read(&json)) {
                Ok(answer) => return Ok(answer),
                Err(why) => self.child.quoted(&format!("gave no valid answer to `{name}`: {why}"), &line),
            },
            (Ok(None), exit) => {
                format!(
                    "ended with {} before it answered `{name}`",
                    exit.as_ref().map_or(String::new(), Exit::to_string)
                )
            }
        };
        self.has_failed = true;
        self.child.kill();
        self.await_exit();
        Err(ClientError(self.child.with_stderr(&format!("the adapter {fault}"))))
    }

    fn await_exit(&mut self) {
        let rest = async { while let Ok(Some(_)) = self.child.next_line().await {} };
        let _ = self.runtime.block_on(async { tokio::time::timeout(Duration::from_secs(1), rest).await });
    }
}

impl Subject for Adapter {
    fn profile(&self) -> Profile {
        self.profile.clone()
    }

    fn recover(&mut self) -> bool {
        self.hangs += usize::from(self.has_timed_out);
        self.hangs < HANGS && self.revive().is_ok()
    }

    fn reset(&mut self) -> Result<(), ClientError> {
        self.revive()?;
        self.queue(&Ask::Reset);
        Ok(())
    }

    fn send(&mut self, event: Event) -> Result<(), ClientError> {
        if event == Event::Forget {
            self.child.line_limit = ANSWER_BYTES;
        }
        self.queue(&event);
        if self.queued > BATCH_BYTES { self.view().map(drop) } else { Ok(()) }
    }

    fn view(&mut self) -> Result<&View, ClientError> {
        self.asked += 1;
        let (id, profile) = (self.asked, self.profile.clone());
        self.view = self.ask(&Ask::View { id }, "view", |json| Answer::read(json, id, &profile))?;
        Ok(&self.view)
    }
}

impl Drop for Adapter {
    /// Lets it end by itself, so that it can write its coverage, say.
    fn drop(&mut self) {
        self.child.close_stdin();
        self.await_exit();
    }
}
