//! Runs the user's adapter, and exchanges JSON Lines with it.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use serde::Serialize;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::runtime::Runtime;
use tokio::task::JoinHandle;

use crate::check::exchange::{self, Answer, Ask, Event, Greeting};
use crate::check::replay::{ClientError, Subject};
use crate::check::rules::Profile;
use crate::check::view::View;
use crate::system::platform::children;
use crate::system::process::{Cleanup, Family, StderrTail};
use crate::text;

/// How many bytes of events may wait before the adapter is made to catch up.
const BATCH_BYTES: usize = 1 << 20;

/// An answer may be this long, and a few times what the adapter has been sent since it last forgot.
const ANSWER_BYTES: usize = 32 << 20;

pub struct Adapter {
    stdin: Option<ChildStdin>,
    stdout: BufReader<ChildStdout>,
    stderr: Arc<Mutex<StderrTail>>,
    stderr_reader: JoinHandle<()>,
    family: Family,
    runtime: Runtime,
    cleanup: Cleanup,
    command: String,
    folder: PathBuf,
    pub timeout: Duration,
    pub has_timed_out: bool,
    profile: Profile,
    /// Events that have not been written yet, and the size of all since the last `forget`.
    batch: Vec<u8>,
    remembered: usize,
    asked: u64,
    view: View,
}

impl Adapter {
    /// Starts the command in the system's shell, and waits for its greeting.
    pub fn start(command: &str, folder: &Path, timeout: Duration) -> Result<Self, ClientError> {
        let mut adapter = Self::spawn(command, folder, timeout)
            .map_err(|error| ClientError(format!("can't start the adapter: {error}")))?;
        adapter.profile = adapter.ask(&Ask::Hello { version: exchange::VERSION }, "hello", |json| {
            let greeting: Greeting = exchange::typed(json)?;
            exchange::check_version(greeting.version)?;
            Ok(Profile::new(greeting.shows, greeting.lacks.unwrap_or_default()))
        })?;
        Ok(adapter)
    }

    /// Another process of the same command.
    pub fn again(&self) -> Result<Self, ClientError> {
        Self::start(&self.command, &self.folder, self.timeout)
    }

    fn spawn(command: &str, folder: &Path, timeout: Duration) -> io::Result<Self> {
        let cleanup = Cleanup::begin()?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let mut family = runtime.block_on(async {
            Family::spawn(
                children::shell(command)
                    .current_dir(Path::new(".").join(folder))
                    .stdin(Stdio::piped())
                    .stdout(Stdio::piped())
                    .stderr(Stdio::piped()),
            )
        })?;
        let child = &mut family.child;
        let (stdout, mut pipe) = child.stdout.take().zip(child.stderr.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        let stderr = Arc::new(Mutex::new(StderrTail::default()));
        let tail = Arc::clone(&stderr);
        let stderr_reader = runtime.spawn(async move {
            let mut chunk = vec![0; 1 << 16];
            while let Ok(count @ 1..) = pipe.read(&mut chunk).await {
                tail.lock().unwrap_or_else(PoisonError::into_inner).push(&chunk[..count]);
            }
        });
        Ok(Self {
            stdin: child.stdin.take(),
            stdout: BufReader::new(stdout),
            stderr,
            stderr_reader,
            family,
            runtime,
            cleanup,
            command: command.into(),
            folder: folder.into(),
            timeout,
            has_timed_out: false,
            profile: Profile::default(),
            batch: Vec::new(),
            remembered: 0,
            asked: 0,
            view: View::default(),
        })
    }

    fn queue(&mut self, line: &impl Serialize) {
        let line = serde_json::json!(line).to_string();
        self.remembered += line.len();
        // Some line readers also split at U+0085 and U+2028.
        self.batch.extend_from_slice(text::printable(&line).as_bytes());
        self.batch.push(b'\n');
    }

    /// Sends what is queued and the request. `read` takes the answer apart.
    fn ask<T>(
        &mut self,
        ask: &Ask,
        name: &str,
        read: impl Fn(&serde_json::Value) -> Result<T, String>,
    ) -> Result<T, ClientError> {
        self.queue(ask);
        let (batch, limit, mut line) =
            (std::mem::take(&mut self.batch), ANSWER_BYTES + 6 * self.remembered, Vec::new());
        let Self { stdin, stdout, cleanup, timeout, has_timed_out, .. } = self;
        let outcome = self.runtime.block_on(async {
            let write = async {
                if let Some(stdin) = stdin {
                    // If the adapter has gone, reading tells how.
                    let _ = stdin.write_all(&batch).await;
                }
                std::future::pending().await
            };
            let mut limited = stdout.take(limit as u64);
            tokio::select! {
                read = limited.read_until(b'\n', &mut line) => read.map_err(|error| format!("can't be read: {error}")),
                never = write => never,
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
        let fault = match outcome {
            Err(fault) => fault,
            Ok(0) => format!("{} before it answered `{name}`", self.how_it_ended()),
            Ok(length) if length >= limit => format!("wrote more than {} MiB with no newline", limit >> 20),
            Ok(_) => match exchange::parsed(&line).and_then(|json| read(&json)) {
                Ok(answer) => return Ok(answer),
                Err(why) => {
                    let answer = crate::scrub::quoted(String::from_utf8_lossy(&line).trim_end(), 200);
                    format!("gave no valid answer to `{name}`: {why}\nIt wrote: {answer}")
                }
            },
        };
        Err(self.failure(&fault))
    }

    fn how_it_ended(&mut self) -> String {
        match self.wait() {
            Some(status) => format!("ended ({status})"),
            None => "closed its stdout".into(),
        }
    }

    fn wait(&mut self) -> Option<std::process::ExitStatus> {
        let child = &mut self.family.child;
        self.runtime.block_on(async { tokio::time::timeout(Duration::from_secs(1), child.wait()).await.ok()?.ok() })
    }

    fn failure(&mut self, fault: &str) -> ClientError {
        self.family.kill();
        let reader = &mut self.stderr_reader;
        if !reader.is_finished() {
            let _ = self.runtime.block_on(async { tokio::time::timeout(Duration::from_secs(1), reader).await });
        }
        let stderr = self.stderr.lock().unwrap_or_else(PoisonError::into_inner);
        ClientError(format!("the adapter {fault}\n{stderr}"))
    }
}

impl Subject for Adapter {
    fn profile(&self) -> Profile {
        self.profile.clone()
    }

    fn reset(&mut self) -> Result<(), ClientError> {
        self.queue(&Ask::Reset);
        Ok(())
    }

    fn send(&mut self, event: Event) -> Result<(), ClientError> {
        self.queue(&event);
        if event == Event::Forget {
            self.remembered = 0;
        }
        if self.batch.len() > BATCH_BYTES { self.view().map(drop) } else { Ok(()) }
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
        self.stdin = None;
        self.wait();
    }
}
