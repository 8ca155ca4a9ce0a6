//! Child processes that leave nothing behind.

mod interrupt;
pub mod piped;
mod sandbox;
mod toolchain;

use std::ffi::OsString;
use std::io;
use std::process::{Output, Stdio};
use std::time::Duration;

use rayon::prelude::*;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{Child, Command};

pub use self::interrupt::Cleanup;
pub use self::sandbox::Sandbox;
use crate::live::platform::children;

/// Runs the future on a runtime of its own, whose tasks end with it.
pub fn block_on<T>(future: impl Future<Output = T>) -> io::Result<T> {
    Ok(tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(future))
}

/// Does work that starts a CLI for each item, several at a time, until some fails.
pub fn side_by_side<T: Sync, R: Send, E: Send + From<io::Error>>(
    items: &[T],
    work: impl Fn(&T) -> Result<R, E> + Sync,
) -> Result<Vec<R>, E> {
    /// Each CLI takes much memory, so many cores don't all get one.
    const MOST_AT_ONCE: usize = 12;
    // A CLI spends part of its time waiting, so one more than there are cores keeps them busy.
    let threads = MOST_AT_ONCE.min(std::thread::available_parallelism().map_or(1, usize::from) + 1);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().map_err(io::Error::other)?;
    pool.install(|| items.par_iter().with_max_len(1).map(&work).collect())
}

/// A process and all that it starts, killed on drop.
///
/// The CLI runs its tools in sessions of their own, out of a process group's reach. So each family also has
/// an environment variable with a random name, by which its members are known even after their parent has died.
pub struct Family {
    pub child: Child,
    group: Option<u32>,
    mark: Option<OsString>,
}

impl Family {
    /// Starts the command away from the terminal's signals.
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        children::lead_group(command);
        let mut family = Self::spawn_in_foreground(command)?;
        family.group = family.child.id();
        Ok(family)
    }

    /// Starts a command that may use the terminal.
    pub fn spawn_in_foreground(command: &mut Command) -> io::Result<Self> {
        let name = format!("CONFORM_CHILD_{:016X}", fastrand::u64(..));
        let child = command.env(&name, "1").kill_on_drop(true).spawn()?;
        Ok(Self { child, group: None, mark: Some(format!("{name}=1").into()) })
    }

    pub fn kill(&mut self) {
        // It may have exited already.
        let _ = self.child.start_kill();
        if let Some(leader) = self.group.take() {
            children::kill_group(leader);
        }
        if let Some(mark) = self.mark.take() {
            // A member can start another between the look and the kill.
            for _ in 0..50 {
                if kill_marked(&mark) == 0 {
                    break;
                }
                std::thread::sleep(Duration::from_millis(10));
            }
        }
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        self.kill();
    }
}

fn kill_marked(mark: &OsString) -> usize {
    let Ok(mut system) = System::new() else { return 0 };
    let environment = ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, environment);
    system.processes().values().filter(|process| process.environ().contains(mark) && process.kill()).count()
}

/// Runs a command with no input to its end, or until the limit or an interruption.
pub fn output(command: &mut Command, limit: Duration) -> io::Result<Output> {
    async fn all_of(pipe: Option<impl AsyncRead + Unpin>) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        if let Some(pipe) = pipe {
            pipe.take(1 << 24).read_to_end(&mut bytes).await?;
        }
        Ok(bytes)
    }
    let cleanup = Cleanup::begin()?;
    let run = async {
        let mut family = Family::spawn(command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()))?;
        let (stdout, stderr) = (all_of(family.child.stdout.take()), all_of(family.child.stderr.take()));
        // A child that outlives the command would keep the pipes open.
        let status = async { family.child.wait().await.inspect(|_| family.kill()) };
        let (status, stdout, stderr) = tokio::try_join!(status, stdout, stderr)?;
        Ok(Output { status, stdout, stderr })
    };
    block_on(async {
        tokio::select! {
            output = run => output,
            error = cleanup.interrupted() => Err(error),
            () = tokio::time::sleep(limit) => {
                Err(io::Error::new(io::ErrorKind::TimedOut, format!("it did not finish in {} s", limit.as_secs())))
            }
        }
    })?
}
