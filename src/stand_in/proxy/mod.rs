//! Stands between this process's parent, the client, and a child, the CLI, and records what passes.

mod destination;
mod header;
mod journal;

use std::ffi::OsString;
use std::io::{self, IsTerminal, PipeWriter, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::Duration;

pub use destination::Destination;
pub use header::{agent_files, header_of, model_variables};
use journal::{Journal, Passage};

use crate::capture::{Exit, Header, Side};
use crate::system::platform::pipes::{ChildOutput, Standard};
use crate::system::platform::signals::{self, Caught};
use crate::system::process::Tether;
use crate::text;

/// An output that closes is nearly always an exit, which should be on record before the client hears of it.
const EXIT_GRACE: Duration = Duration::from_millis(200);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot start {}: {reason}; check the command and PATH", text::path(program))]
    Start { program: OsString, reason: io::Error },
    #[error("cannot write a capture to {}: {reason}; choose a place that you can write to", text::path(path))]
    Output { path: PathBuf, reason: io::Error },
    #[error("another conform is recording to {}; give each session a file of its own", text::path(.0))]
    Busy(PathBuf),
    #[error("cannot connect the client to the CLI")]
    Connect(#[from] io::Error),
}

/// Tells the user of trouble that the session survives.
pub type Warn = fn(&str);

/// Names conform, since the line lands among the CLI's own, and is one write, so that it stays whole there.
fn warn(message: &str) {
    let _ = io::stderr().write_all(format!("conform: warning: {}\n", text::one_line(message)).as_bytes());
}

enum ChildNews {
    Signal(Caught),
    Ended(io::Result<ExitStatus>),
    Drained,
}

/// Runs the CLI to its end. The caller must then end the process, since a thread may still be reading stdin.
pub fn record(mut cli: Command, header: Header, destination: Destination) -> Result<Exit, Error> {
    // In place of a terminal, a pipe would make `claude -p PROMPT` wait for more of the prompt.
    let stdin =
        if io::stdin().is_terminal() && !header.has_any(&["--input-format"]) { Stdio::inherit } else { Stdio::piped };
    let ((stdout, stdout_end), (stderr, stderr_end)) = (io::pipe()?, io::pipe()?);
    Standard::keep_from_children()?;
    let mut tether = Tether::new(&mut cli);
    let (program, started) =
        (cli.get_program().to_owned(), cli.stdin(stdin()).stdout(stdout_end).stderr(stderr_end).spawn());
    // It holds the pipes' writing ends, which must close when the CLI's do.
    drop(cli);
    let mut child = match started {
        Ok(child) => child,
        Err(reason) => {
            destination.discard();
            return Err(Error::Start { program, reason });
        }
    };
    let pid = child.id();
    tether.tie(&child)?;
    let (events, inbox) = mpsc::channel();
    // Only now, so that the CLI inherits whichever signals the client had set to be ignored.
    let signalled = events.clone();
    signals::catch(&signals::CATCHABLE, move |signal| drop(signalled.send(ChildNews::Signal(signal))))?;
    signals::survive_file_size_limit()?;

    let (journal, writer_thread) = Journal::open(header, destination, warn);
    if let Some(stdin) = child.stdin.take() {
        pass_input(stdin, journal.clone())?;
    }
    let (ended, running) = io::pipe()?;
    pass_output(ChildOutput::new(stdout, &ended)?, Side::Cli, journal.clone(), events.clone())?;
    pass_output(ChildOutput::new(stderr, &ended)?, Side::Stderr, journal.clone(), events.clone())?;
    watch(child, tether, running, events);

    let (mut exit, mut open_outputs) = (None, 2);
    for event in inbox {
        match event {
            // The CLI has gone, and the client is giving up on the output that it left unread.
            ChildNews::Signal(_) if exit.is_some() => break,
            ChildNews::Signal(signal) => {
                journal.note(Passage::Signal(signal.name));
                if !signal.typed {
                    signals::send(pid, signal.name);
                }
            }
            ChildNews::Ended(status) => exit = Some(signals::exit_of(status?)),
            ChildNews::Drained => open_outputs -= 1,
        }
        if exit.is_some() && open_outputs == 0 {
            break;
        }
    }
    let exit = exit.ok_or_else(|| io::Error::other("the CLI's exit status was lost"))?;
    journal.note(Passage::Exit(exit.clone()));
    writer_thread.finish();
    Ok(exit)
}

/// Runs the CLI on this process's own streams, and records nothing.
pub fn pass_through(mut cli: Command) -> Result<Exit, Error> {
    let mut tether = Tether::new(&mut cli);
    let mut child = cli.spawn().map_err(|reason| Error::Start { program: cli.get_program().to_owned(), reason })?;
    tether.tie(&child)?;
    Ok(signals::exit_of(child.wait()?))
}

fn watch(mut child: Child, tether: Tether, running: PipeWriter, events: Sender<ChildNews>) {
    thread::spawn(move || {
        let status = child.wait();
        drop((running, tether));
        let _ = events.send(ChildNews::Ended(status));
    });
}

fn pass_input(mut cli: impl Write + Send + 'static, journal: Journal) -> io::Result<()> {
    let mut client = Standard::open(Side::Client)?;
    thread::spawn(move || match pump(&mut client, &mut cli, Side::Client, &journal) {
        Ok(()) => journal.note(Passage::Eof),
        Err(_) => drop(client.close()),
    });
    Ok(())
}

fn pass_output(mut cli: ChildOutput, side: Side, journal: Journal, events: Sender<ChildNews>) -> io::Result<()> {
    let mut client = Standard::open(side)?;
    thread::spawn(move || {
        // When the client has closed its end, closing ours gives the CLI the same broken pipe.
        let _ = pump(&mut cli, &mut client, side, &journal).and_then(|()| cli.hand_over(&client));
        let _ = events.send(ChildNews::Drained);
        thread::sleep(EXIT_GRACE);
        let _ = client.close();
    });
    Ok(())
}

/// Copies until the source ends. It fails when the sink takes no more.
fn pump(source: &mut impl Read, sink: &mut impl Write, side: Side, journal: &Journal) -> io::Result<()> {
    let mut buffer = vec![0; 64 << 10];
    loop {
        let bytes = match source.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            // A socket whose other end has died reports an error in place of its end.
            Ok(0) | Err(_) => return Ok(()),
            Ok(count) => &buffer[..count],
        };
        // Noted first, so that no answer can come before it in the capture.
        journal.note(Passage::Bytes(side, bytes.to_vec()));
        sink.write_all(bytes)?;
    }
}
