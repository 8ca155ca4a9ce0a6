//! Child processes that leave nothing behind.

pub mod activity;
mod interrupt;
mod members;
pub mod piped;
mod sandbox;
mod stderr;
mod tether;
mod toolchain;
pub mod watchdog;

use std::io;
use std::process::{Output, Stdio};
use std::time::Duration;

use rayon::prelude::*;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{Child, Command};

pub use self::interrupt::Cleanup;
pub use self::sandbox::Sandbox;
pub use self::stderr::StderrTail;
pub use self::tether::Tether;
use crate::system::platform::children;

/// Runs the future on a runtime of its own, whose tasks end with it.
pub fn block_on<T>(future: impl Future<Output = T>) -> io::Result<T> {
    Ok(tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(future))
}

/// Each CLI takes much memory, so no more run at once however many cores there are.
pub const MOST_AT_ONCE: usize = 12;

/// Does work that mostly waits for a CLI, for several items at a time, until some fails.
pub fn side_by_side<T: Sync, R: Send, E: Send + From<io::Error>>(
    items: &[T],
    work: impl Fn(&T) -> Result<R, E> + Sync,
) -> Result<Vec<R>, E> {
    let threads = items.len().clamp(1, MOST_AT_ONCE);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().map_err(io::Error::other)?;
    pool.install(|| items.par_iter().with_max_len(1).map(&work).collect())
}

/// A process and all that it starts, killed on drop or when conform dies.
pub struct Family {
    pub child: Child,
    tether: Option<Tether>,
}

impl Family {
    /// Starts the command away from the terminal's signals.
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        children::lead_group(command.as_std_mut());
        Self::spawn_in_foreground(command)
    }

    /// Starts a command that may use the terminal.
    pub fn spawn_in_foreground(command: &mut Command) -> io::Result<Self> {
        let mut tether = Tether::new(command.as_std_mut());
        let child = command.kill_on_drop(true).spawn()?;
        tether.tie(&child)?;
        Ok(Self { child, tether: Some(tether) })
    }

    pub fn kill(&mut self) {
        self.tether.take().into_iter().for_each(|tether| tether.kill(self.child.id()));
        // It may have exited already.
        let _ = self.child.start_kill();
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        self.kill();
    }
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
