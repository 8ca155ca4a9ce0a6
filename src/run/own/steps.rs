//! Takes a scenario's steps, one process after another.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;

use serde_json::json;
use tokio::process::Command;

use super::client::{Client, Stop};
use super::{Backend, RecordError};
use crate::capture::Header;
use crate::protocol::models;
use crate::releases::installer::Cli;
use crate::scenario::api::Api;
use crate::scenario::{Failure, Files, Json, Pattern, Prompt, Scenario, Step};
use crate::system::process::Sandbox;
use crate::system::process::piped::Piped;

const PROTOCOL_ARGS: &str =
    "-p --input-format stream-json --output-format stream-json --verbose --permission-prompt-tool stdio";

#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub scenario: &'a Scenario,
    pub cli: &'a Cli,
    pub backend: Backend,
    pub sandbox: &'a Sandbox,
}

/// Writes the capture to `file`, and gives the failures.
pub async fn play(setting: Setting<'_>, file: &File, path: &Path) -> Result<Vec<Failure>, RecordError> {
    let Setting { scenario, cli, backend, .. } = setting;
    let api = match backend {
        Backend::Scripted => Some(Api::start(&scenario.spec).await?),
        Backend::Live => None,
    };
    let client = Client::new(&scenario.spec, api, file, path);
    let mut run = Run { setting, client, files: BTreeMap::new(), cursor: 0, requests: 0, line: None };
    let mut failures = match run.all_steps().await {
        Ok(()) if backend == Backend::Live => Vec::new(),
        Ok(()) => scenario.unmet(&cli.version, &run.client.observed),
        Err(Stop::Trouble(error)) => return Err(error),
        Err(Stop::Failed(message)) => match run.client.kill().await {
            Err(Stop::Trouble(error)) => return Err(error),
            _ => vec![Failure { line: run.line, message }],
        },
    };
    if let Some(message) = scenario.spec.reply_shortage(&run.client.observed.api_requests) {
        failures.insert(0, Failure { line: None, message });
    }
    Ok(failures)
}

struct Run<'a> {
    setting: Setting<'a>,
    client: Client<'a>,
    /// All that have been laid down.
    files: BTreeMap<String, String>,
    /// How many of this process's messages a `wait` has passed.
    cursor: usize,
    /// How many control requests have been sent.
    requests: usize,
    /// The line of the current step.
    line: Option<u64>,
}

impl Run<'_> {
    async fn all_steps(&mut self) -> Result<(), Stop> {
        let spec = &self.setting.scenario.spec;
        let mut refused = !self.start(spec.args.clone(), &spec.env, &spec.files).await?;
        for step in &spec.steps {
            if refused {
                break;
            }
            self.line = Some(step.referenced.line());
            refused = !self.step(&step.value).await?;
        }
        self.line = None;
        self.client.close().await
    }

    /// Returns false if the CLI refused to start, as the scenario expects.
    async fn step(&mut self, step: &Step) -> Result<bool, Stop> {
        match step {
            Step::Prompt(prompt) => {
                let content = match prompt {
                    Prompt::Text(text) => json!([{"type": "text", "text": text}]),
                    Prompt::Blocks(blocks) => json!(blocks),
                };
                self.client.send(json!({"type": "user", "message": {"role": "user", "content": content}}))?;
            }
            Step::Wait(pattern) => self.wait(std::slice::from_ref(pattern)).await?,
            Step::WaitAll(patterns) => self.wait(patterns).await?,
            Step::Answer(answer) => self.answer(answer).await?,
            Step::Request(request) => self.request(request).await?,
            Step::Send(line) => self.client.send(line.strip_suffix('\n').unwrap_or(line))?,
            Step::WaitHeld(name) => {
                let reached = |it: &mut Client| (it.api.is_none() || it.held.contains(name)).then_some(());
                self.client.until(&format!("a reply to come to the hold `{name}`"), reached).await?;
            }
            Step::Release(name) => self.client.api.iter().for_each(|api| api.release(name)),
            Step::Close => self.client.close().await?,
            Step::Kill => self.client.kill().await?,
            Step::Resume(resume) => {
                self.client.close().await?;
                let session = self.client.messages().iter().rev().find_map(|it| it["session_id"].as_str());
                let advice = "there is no session to resume; send a prompt and wait for its result first";
                let session = session.ok_or_else(|| Stop::Failed(advice.to_owned()))?;
                let spec = &self.setting.scenario.spec;
                let mut args = resume.args.as_ref().unwrap_or(&spec.args).clone();
                args.extend(["--resume".to_owned(), session.to_owned()]);
                return self.start(args, resume.env.as_ref().unwrap_or(&spec.env), &resume.files).await;
            }
        }
        Ok(true)
    }

    async fn answer(&mut self, answer: &Json) -> Result<(), Stop> {
        let passed = &self.client.messages()[..self.cursor];
        let cancellation = passed.last().filter(|found| found["type"] == "control_cancel_request");
        let cancelled = cancellation.and_then(|cancellation| {
            passed.iter().rfind(|it| it["type"] == "control_request" && it["request_id"] == cancellation["request_id"])
        });
        let at = self.client.open_requests.iter().position(|request| Some(request) == passed.last()).unwrap_or(0);
        let request = match cancelled {
            Some(request) => request.clone(),
            None => self.client.until("a request to answer", |it| it.open_requests.remove(at)).await?,
        };
        self.client.answer(&request, answer)
    }

    async fn wait(&mut self, patterns: &[Pattern]) -> Result<(), Stop> {
        let from = self.cursor;
        for pattern in patterns {
            self.cursor = self.cursor.max(self.find(&pattern.to_string(), pattern, from).await? + 1);
        }
        Ok(())
    }

    /// The index of the first message from `from` on that matches.
    async fn find(&mut self, what: &str, pattern: &Pattern, mut from: usize) -> Result<usize, Stop> {
        let search = |client: &mut Client| {
            let found = (from..client.messages().len()).find(|&at| pattern.matches(&client.messages()[at]));
            from = client.messages().len();
            found
        };
        self.client.until(what, search).await
    }

    async fn request(&mut self, request: &Json) -> Result<(), Stop> {
        self.requests += 1;
        let id = format!("req_{}", self.requests);
        let mut request = request.clone();
        if let Some(task) = self.client.messages().iter().rfind(|it| it["subtype"] == "task_started")
            && request.get("subtype").is_some_and(|subtype| subtype == "stop_task" || subtype == "get_task_output")
        {
            request.entry("task_id").or_insert(task["task_id"].clone());
        }
        self.client.send(json!({"type": "control_request", "request_id": id, "request": request}))?;
        let response = Pattern::Fields(Json::from_iter([("response.request_id".to_owned(), id.into())]));
        let subtype = request.get("subtype").and_then(|subtype| subtype.as_str()).unwrap_or_default();
        self.find(&format!("the response to `{subtype}`"), &response, self.client.messages().len()).await.map(drop)
    }

    /// Returns false if the CLI refused to start, as the scenario expects.
    async fn start(&mut self, args: Vec<String>, env: &BTreeMap<String, String>, files: &Files) -> Result<bool, Stop> {
        let Setting { scenario, cli, sandbox, .. } = self.setting;
        sandbox.lay_down(files)?;
        self.files.extend(files.iter().map(|(name, content)| (name.as_str().to_owned(), content.clone())));
        let header = self.header(args, env);
        let mut command = Command::new(&cli.path);
        command.args(&header.argv[1..]).current_dir(sandbox.project());
        if self.client.api.is_some() {
            sandbox.confine(&mut command);
        }
        command.envs(env);
        if let Some(api) = &self.client.api {
            Sandbox::connect(&mut command, api.address);
        }
        let process =
            Piped::start(&mut command).map_err(|source| RecordError::Start { path: cli.path.clone(), source })?;
        self.client.attach(process, &header)?;
        self.cursor = 0;

        let mut initialize = Json::from_iter([("subtype".to_owned(), "initialize".into())]);
        initialize.extend(scenario.spec.initialize.clone());
        match self.request(&initialize).await {
            Err(Stop::Failed(_)) if self.client.has_refused() && scenario.allows_refusal(&cli.version) => Ok(false),
            outcome => outcome.map(|()| true),
        }
    }

    fn header(&self, args: Vec<String>, env: &BTreeMap<String, String>) -> Header {
        let Setting { scenario, cli, .. } = self.setting;
        let scripted = scenario.header(&cli.version);
        let mut header = Header {
            argv: args,
            files: self.files.clone(),
            env: env.clone().into_iter().filter(|(name, _)| models::chooses_model(name)).collect(),
            api_version: scripted.api_version.filter(|_| self.client.api.is_some()),
            ..scripted
        };
        let mut ours = vec!["claude"];
        ours.extend(PROTOCOL_ARGS.split(' '));
        ours.extend(scenario.spec.partial_messages.then_some("--include-partial-messages"));
        if header.flag("--permission-mode").is_none() {
            ours.extend(["--permission-mode", "default"]);
        }
        header.argv.splice(..0, ours.into_iter().map(str::to_owned));
        header
    }
}
