//! The client's side of a recording: sends, listens, and writes both down.

use std::collections::{BTreeSet, VecDeque};
use std::fs::File;
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::RecordError;
use crate::capture::{Header, Side, Startup, Writer};
use crate::protocol;
use crate::scenario::api::{Api, Notice};
use crate::scenario::{Json, Observed, Spec, kind_of};
use crate::system::process::piped::{Output, Piped};
use crate::text;

/// Why a step did not finish.
pub enum Stop {
    /// The CLI did not do what the scenario says.
    Failed(String),
    Trouble(RecordError),
}

impl<E: Into<RecordError>> From<E> for Stop {
    fn from(error: E) -> Self {
        Stop::Trouble(error.into())
    }
}

pub struct Client<'a> {
    spec: &'a Spec,
    writer: Writer<&'a File>,
    path: &'a Path,
    pub api: Option<Api>,
    pub observed: Observed,
    /// The holds that a reply has come to.
    pub held: BTreeSet<String>,
    /// The CLI's control requests that still need an answer, oldest first.
    pub open_requests: VecDeque<Value>,
    process: Option<Piped>,
    startup: Startup,
    started: Instant,
    /// Where this process begins in the observed messages, and in the observed stderr.
    first: (usize, usize),
}

impl<'a> Client<'a> {
    /// `path` is what errors call the file.
    pub fn new(spec: &'a Spec, api: Option<Api>, file: &'a File, path: &'a Path) -> Self {
        Self {
            spec,
            writer: Writer::new(file),
            path,
            api,
            observed: Observed::default(),
            held: BTreeSet::new(),
            open_requests: VecDeque::new(),
            process: None,
            startup: Startup::default(),
            started: Instant::now(),
            first: (0, 0),
        }
    }

    pub fn attach(&mut self, process: Piped, header: &Header) -> Result<(), Stop> {
        self.process = Some(process);
        self.startup = Startup::of(header);
        self.started = Instant::now();
        self.first = (self.observed.messages.len(), self.observed.stderr.len());
        self.open_requests.clear();
        self.write(|writer, _| writer.header(header))
    }

    pub fn is_running(&self) -> bool {
        self.process.is_some()
    }

    pub fn has_refused(&self) -> bool {
        !self.is_running() && self.observed.exit.as_ref().is_some_and(|exit| self.startup.is_refusal(exit))
    }

    /// What the current process has written.
    pub fn messages(&self) -> &[Value] {
        &self.observed.messages[self.first.0..]
    }

    pub fn send(&mut self, line: impl ToString) -> Result<(), Stop> {
        let Some(process) = &self.process else {
            return Err(Stop::Failed(format!("can't send: {}", self.state_summary())));
        };
        let line = line.to_string() + "\n";
        process.send(line.clone());
        line.split_inclusive('\n').try_for_each(|line| self.write(|out, t| out.line(t, Side::Client, line.as_bytes())))
    }

    pub fn answer(&mut self, request: &Value, answer: &Json) -> Result<(), Stop> {
        let response = completed(answer.clone(), &request["request"]);
        let response = json!({"subtype": "success", "request_id": request["request_id"], "response": response});
        self.send(json!({"type": "control_response", "response": response}))
    }

    pub async fn close(&mut self) -> Result<(), Stop> {
        if self.process.as_mut().is_some_and(Piped::close_stdin) {
            self.write(Writer::eof)?;
        }
        self.until("the CLI to exit after its stdin closed", |client| (!client.is_running()).then_some(())).await
    }

    pub async fn kill(&mut self) -> Result<(), Stop> {
        if let Some(process) = &mut self.process {
            process.kill();
            process.close_stdin();
            self.write(|writer, time| writer.signal(time, "SIGKILL"))?;
        }
        self.until("the CLI to die", |client| (!client.is_running()).then_some(())).await
    }

    /// Listens until `found` gives something, and no further: what the client sends next is then recorded
    /// right after the line that it waited for, however fast the CLI went on.
    pub async fn until<T>(&mut self, what: &str, mut found: impl FnMut(&mut Self) -> Option<T>) -> Result<T, Stop> {
        let seconds = self.spec.timeout.get();
        let listen = async {
            loop {
                match found(self) {
                    Some(value) => return Ok(value),
                    None if self.is_running() => self.listen().await?,
                    None => return Err(Stop::Failed(format!("waited for {what}, but {}", self.state_summary()))),
                }
            }
        };
        let outcome = tokio::time::timeout(Duration::from_secs(seconds.into()), listen).await;
        outcome
            .unwrap_or_else(|_| Err(Stop::Failed(format!("waited {seconds} s for {what}; {}", self.state_summary()))))
    }

    /// How things stand with the process, for a failure's message.
    pub fn state_summary(&self) -> String {
        let state = match (&self.observed.exit, self.open_requests.front(), self.messages().last()) {
            (Some(exit), ..) if !self.is_running() => format!("the CLI ended with {exit}"),
            (_, Some(request), _) => format!("the CLI is waiting for an answer to `{}`", kind_of(request)),
            (.., Some(message)) => format!("the CLI's last message was `{}`", kind_of(message)),
            (.., None) => "the CLI has written no message".to_owned(),
        };
        let stderr = self.observed.stderr[self.first.1..].iter().take(5);
        state + &stderr.map(|line| format!("\n  stderr: {}", text::clipped(line, 200))).collect::<String>()
    }

    async fn listen(&mut self) -> Result<(), Stop> {
        let Some(process) = &mut self.process else { return Ok(()) };
        let notice = async { self.api.as_mut()?.notices.recv().await };
        // A request goes first, since the lines that its reply causes may be waiting already.
        tokio::select! {
            biased;
            Some(notice) = notice => self.on_notice(notice),
            output = process.next() => match output? {
                Output::Line(side, line) => self.on_line(side, &line),
                Output::Exit(exit) => {
                    self.process = None;
                    self.observed.exit = Some(exit.clone());
                    self.write(|writer, time| writer.exit(time, &exit))
                }
            },
        }
    }

    fn on_notice(&mut self, notice: Notice) -> Result<(), Stop> {
        match notice {
            Notice::Held(name) => drop(self.held.insert(name)),
            Notice::Asked(request) => {
                self.write(|writer, time| writer.api_request(time, &request))?;
                self.observed.api_requests.push(request);
            }
        }
        Ok(())
    }

    fn on_line(&mut self, side: Side, line: &[u8]) -> Result<(), Stop> {
        self.write(|writer, time| writer.line(time, side, line))?;
        let line = String::from_utf8_lossy(line);
        if side == Side::Stderr {
            self.observed.stderr.push(line.trim_end().to_owned());
            return Ok(());
        }
        self.startup.cli_wrote(line.as_bytes());
        let Some(message) = protocol::value(&*line) else { return Ok(()) };
        if message["type"] == "control_cancel_request" {
            self.open_requests.retain(|request| request["request_id"] != message["request_id"]);
        } else if message["type"] == "control_request" {
            let can_answer = self.process.as_ref().is_some_and(Piped::stdin_is_open);
            match self.spec.answers.iter().map(|it| &it.value).find(|answer| answer.to.matches(&message)) {
                Some(answer) if can_answer => self.answer(&message, &answer.with)?,
                _ => self.open_requests.push_back(message.clone()),
            }
        }
        self.observed.messages.push(message);
        Ok(())
    }

    fn write(&mut self, record: impl FnOnce(&mut Writer<&'a File>, u64) -> io::Result<()>) -> Result<(), Stop> {
        let time = self.started.elapsed().as_millis() as u64;
        Ok(record(&mut self.writer, time)
            .map_err(|source| RecordError::Capture { path: self.path.to_owned(), source })?)
    }
}

/// Adds to an answer what a scenario can't know beforehand.
fn completed(mut answer: Json, request: &Value) -> Json {
    if answer.get("behavior").is_some_and(|behavior| behavior == "allow")
        && let Some(input) = request["input"].as_object()
        && let Value::Object(changes) = answer.entry("updatedInput").or_insert(json!({}))
    {
        *changes = input.clone().into_iter().chain(std::mem::take(changes)).collect();
    }
    if let (Some(Value::Object(response)), Some(id)) = (answer.get_mut("mcp_response"), request.pointer("/message/id"))
    {
        response.entry("id").or_insert(id.clone());
    }
    answer
}
