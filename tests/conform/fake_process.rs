//! The test's end of a running fake program. What the program does is a closure, which runs in the test.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::panic::resume_unwind;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use orders::Order;
pub use orders::{Role, Start};

#[path = "../programs/orders.rs"]
mod orders;

pub struct Process {
    pub start: Start,
    connection: BufReader<TcpStream>,
}

/// When the process has ended, so does its closure, with no message.
fn next<T: DeserializeOwned>(connection: &mut BufReader<TcpStream>) -> T {
    let line = connection.lines().next().and_then(Result::ok);
    line.and_then(|line| serde_json::from_str(&line).ok()).unwrap_or_else(|| resume_unwind(Box::new(())))
}

impl Process {
    pub fn accept(connection: TcpStream) -> Self {
        connection.set_nodelay(true).unwrap();
        let mut connection = BufReader::new(connection);
        Self { start: next(&mut connection), connection }
    }

    fn order(&mut self, order: Order) -> Option<String> {
        let _ = self.connection.get_mut().write_all((serde_json::to_string(&order).unwrap() + "\n").as_bytes());
        next(&mut self.connection)
    }

    pub fn has_arg(&self, arg: &str) -> bool {
        self.start.args.iter().any(|it| it == arg)
    }

    /// The next line of stdin, or `None` at its end.
    pub fn read(&mut self) -> Option<String> {
        self.order(Order::Read)
    }

    pub fn read_json(&mut self) -> Option<Value> {
        self.read().map(|line| serde_json::from_str(&line).unwrap())
    }

    pub fn read_to_end(&mut self) {
        while self.read().is_some() {}
    }

    pub fn write(&mut self, bytes: impl Into<Vec<u8>>, times: u64) -> &mut Self {
        self.order(Order::Write { to_stderr: false, bytes: bytes.into(), times });
        self
    }

    /// Writes a line to stdout.
    pub fn say(&mut self, line: impl ToString) -> &mut Self {
        self.write(line.to_string() + "\n", 1)
    }

    /// Writes a line to stderr.
    pub fn complain(&mut self, line: &str, times: u64) -> &mut Self {
        self.order(Order::Write { to_stderr: true, bytes: format!("{line}\n").into(), times });
        self
    }

    pub fn echo(&mut self) {
        self.order(Order::Echo);
    }

    /// The child's arguments are `args`.
    pub fn spawn(&mut self, args: &[&str], leaves_group: bool, clears_env: bool) {
        self.order(Order::Spawn { args: args.iter().map(|&arg| arg.into()).collect(), leaves_group, clears_env });
    }

    pub fn exit(&mut self, status: i32) -> ! {
        self.order(Order::Exit(status));
        unreachable!("a process that has exited gives no answer")
    }

    /// Does nothing until it is killed.
    pub fn hang(&mut self) -> ! {
        next::<()>(&mut self.connection);
        unreachable!("a process that has no order gives no answer")
    }

    /// As the CLI: answers the control request that comes next.
    pub fn respond(&mut self) {
        let id = self.read_json().unwrap_or_default()["request_id"].take();
        self.say(json!({"type": "control_response", "response": {"subtype": "success", "request_id": id}}));
    }

    /// As the CLI: ends a turn for each line that comes.
    pub fn answer_each_line(&mut self) {
        while self.read().is_some() {
            self.say(json!({"type": "result", "subtype": "success", "is_error": false, "session_id": "s1"}));
        }
    }
}
