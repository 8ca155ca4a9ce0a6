//! The editor's files and terminals, which an agent may use. Both stay in the scenario's project.

use std::ffi::OsString;
use std::fs;
use std::path::{Component, Path, PathBuf};

use agent_client_protocol_schema::v1::{CreateTerminalRequest, Error, ReadTextFileRequest, WriteTextFileRequest};
use serde_json::{Value, json};
use tokio::process::Command;
use tokio::sync::{mpsc, watch};

use super::message::{Faults, failure, success};
use crate::capture::Exit;
use crate::system::platform::children;
use crate::system::process::piped::{Output, Piped};

/// How much of a command's output is kept, unless the agent asks for less.
const OUTPUT_BYTES: usize = 1 << 20;

#[derive(Default)]
struct Progress {
    output: Vec<u8>,
    is_truncated: bool,
    exit: Option<Value>,
}

struct Terminal {
    progress: watch::Receiver<Progress>,
    /// Dropping it kills the command too.
    kill: mpsc::UnboundedSender<()>,
}

#[derive(Default)]
pub struct Desk {
    pub project: PathBuf,
    /// The agent's own variables, so that a command reaches no more than the agent does.
    pub env: Vec<(OsString, OsString)>,
    /// By id. One that was released is gone.
    terminals: Vec<Option<Terminal>>,
}

impl Desk {
    /// Answers a request through `later`, since the answer may have to wait for a command.
    pub fn serve(&mut self, method: &str, line: &Value, later: &mpsc::UnboundedSender<Value>, faults: &mut Faults) {
        let (id, params, later) = (line["id"].clone(), &line["params"], later.clone());
        let what = format!("`{method}`");
        let result = match method {
            "fs/read_text_file" => faults.read(&what, params).map(|request| self.read(&request, faults)),
            "fs/write_text_file" => faults.read(&what, params).map(|request| self.write(&request, faults)),
            "terminal/create" => faults.read(&what, params).map(|request| self.start(&request, faults)),
            "terminal/wait_for_exit" if let Some(Some(terminal)) = self.terminal(params) => {
                let mut progress = terminal.progress.clone();
                return drop(tokio::spawn(async move {
                    let exit = progress.wait_for(|it| it.exit.is_some()).await.map(|it| json!(it.exit));
                    later.send(exit.map_or(failure(&id, Error::internal_error()), |exit| success(&id, exit)))
                }));
            }
            "terminal/output" => self.terminal(params).and_then(|it| it.as_ref()).map(|terminal| {
                let Progress { output, is_truncated, exit } = &*terminal.progress.borrow();
                Ok(json!({"output": String::from_utf8_lossy(output), "truncated": is_truncated, "exitStatus": exit}))
            }),
            "terminal/kill" => {
                self.terminal(params).and_then(|it| it.as_ref()).map(|it| it.kill.send(())).map(|_| Ok(json!({})))
            }
            "terminal/release" => self.terminal(params).and_then(Option::take).map(|_| Ok(json!({}))),
            "terminal/wait_for_exit" => None,
            _ => Some(Err(Error::method_not_found())),
        };
        let _ = later.send(match result.unwrap_or(Err(Error::invalid_params())) {
            Ok(result) => success(&id, result),
            Err(error) => failure(&id, error),
        });
    }

    fn terminal(&mut self, params: &Value) -> Option<&mut Option<Terminal>> {
        self.terminals.get_mut(params["terminalId"].as_str()?.parse::<usize>().ok()?)
    }

    /// The path with its links followed, if that is in the project.
    fn inside(&self, path: &Path, faults: &mut Faults) -> Result<PathBuf, Error> {
        faults.check_path(path);
        let path = self.project.join(path);
        let real = path.ancestors().find(|it| it.symlink_metadata().is_ok()).and_then(|known| {
            let rest =
                path.strip_prefix(known).ok().filter(|it| it.components().all(|it| it != Component::ParentDir))?;
            Some(rest.components().fold(known.canonicalize().ok()?, |path, part| path.join(part)))
        });
        let project = self.project.canonicalize().map_err(Error::into_internal_error)?;
        real.filter(|real| real.starts_with(project))
            .ok_or_else(|| Error::invalid_params().data("it is outside the project"))
    }

    fn read(&self, request: &ReadTextFileRequest, faults: &mut Faults) -> Result<Value, Error> {
        let text =
            fs::read_to_string(self.inside(&request.path, faults)?).map_err(|_| Error::resource_not_found(None))?;
        let lines = text.split_inclusive('\n').skip(request.line.unwrap_or(1).saturating_sub(1) as usize);
        Ok(json!({"content": lines.take(request.limit.unwrap_or(u32::MAX) as usize).collect::<String>()}))
    }

    fn write(&self, request: &WriteTextFileRequest, faults: &mut Faults) -> Result<Value, Error> {
        let path = self.inside(&request.path, faults)?;
        let written = fs::create_dir_all(path.with_file_name("")).and_then(|()| fs::write(&path, &request.content));
        written.map(|()| json!({})).map_err(Error::into_internal_error)
    }

    fn start(&mut self, request: &CreateTerminalRequest, faults: &mut Faults) -> Result<Value, Error> {
        // Editors give a command with no arguments to a shell, and agents rely on that.
        let mut command =
            if request.args.is_empty() { children::shell(&request.command) } else { Command::new(&request.command) };
        let folder = self.inside(request.cwd.as_ref().unwrap_or(&self.project), faults)?;
        command.args(&request.args).current_dir(folder).env_clear().envs(self.env.iter().cloned());
        command.envs(request.env.iter().map(|variable| (&variable.name, &variable.value)));
        let mut piped = Piped::start(&mut command, OUTPUT_BYTES).map_err(Error::into_internal_error)?;
        piped.close_stdin();
        let limit = request.output_byte_limit.map_or(OUTPUT_BYTES, |limit| limit.min(OUTPUT_BYTES as u64) as usize);
        let ((teller, progress), (kill, kills)) = (watch::channel(Progress::default()), mpsc::unbounded_channel());
        tokio::spawn(follow(piped, limit, teller, kills));
        self.terminals.push(Some(Terminal { progress, kill }));
        Ok(json!({"terminalId": (self.terminals.len() - 1).to_string()}))
    }
}

async fn follow(
    mut piped: Piped,
    limit: usize,
    teller: watch::Sender<Progress>,
    mut kills: mpsc::UnboundedReceiver<()>,
) {
    let mut is_killed = false;
    let exit = loop {
        tokio::select! {
            _ = kills.recv(), if !is_killed => {
                is_killed = true;
                piped.kill();
            }
            output = piped.next() => match output {
                Ok(Output::Line(_, line)) => teller.send_modify(|progress| progress.add(&line, limit)),
                Ok(Output::Exit(Exit::Code(code))) => break json!({"exitCode": code as u32}),
                Ok(Output::Exit(Exit::Signal(name))) => break json!({"signal": name}),
                Err(_) => break json!({}),
            },
        }
    };
    teller.send_modify(|progress| progress.exit = Some(exit));
}

impl Progress {
    /// The end is kept, from the start of a character.
    fn add(&mut self, line: &[u8], limit: usize) {
        self.output.extend(line);
        if let Some(surplus @ 1..) = self.output.len().checked_sub(limit) {
            let inside_character = self.output[surplus..].iter().take_while(|byte| **byte & 0xc0 == 0x80).count();
            self.output.drain(..surplus + inside_character);
            self.is_truncated = true;
        }
    }
}
