//! The client's end of a running process, for tests that converse with one.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Output, Stdio};
use std::thread;

use crate::support::{Limit, restore_signals};

pub struct Wire {
    pub child: Child,
    stdout: BufReader<ChildStdout>,
    _limit: Limit,
}

impl Wire {
    pub fn start(command: &mut Command) -> Self {
        restore_signals();
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        Self { stdout: BufReader::new(child.stdout.take().unwrap()), child, _limit: Limit::minutes(5) }
    }

    pub fn send(&mut self, bytes: impl AsRef<[u8]>) {
        self.child.stdin.as_mut().unwrap().write_all(bytes.as_ref()).unwrap();
    }

    /// The next line with its newline, or nothing at the end.
    pub fn line(&mut self) -> String {
        let mut line = String::new();
        self.stdout.read_line(&mut line).unwrap();
        line
    }

    /// Whatever one read brings.
    pub fn chunk(&mut self) -> Vec<u8> {
        let chunk = self.stdout.fill_buf().unwrap().to_vec();
        self.stdout.consume(chunk.len());
        chunk
    }

    /// Reads all that is left and waits for the exit, with stdin as it is.
    pub fn wait(mut self) -> Output {
        let _open = self.child.stdin.take();
        let mut stdout = Vec::new();
        self.stdout.read_to_end(&mut stdout).unwrap();
        Output { stdout, ..self.child.wait_with_output().unwrap() }
    }

    /// Sends the rest of the input, which the process need not read, closes stdin and waits.
    pub fn finish(mut self, input: impl AsRef<[u8]>) -> Output {
        let (mut stdin, input) = (self.child.stdin.take().unwrap(), input.as_ref().to_vec());
        thread::spawn(move || stdin.write_all(&input));
        self.wait()
    }

    #[cfg(unix)]
    pub fn signal(&self, signal: rustix::process::Signal) {
        rustix::process::kill_process(rustix::process::Pid::from_child(&self.child), signal).unwrap();
    }
}
