//! conform's own client, which can send whatever a scenario says.

use serde_json::{Value, json};

use super::cli_end::CliEnd;
use super::person::Person;
use super::plan::{Move, always_allowing};
use super::stage::{Halt, Stage};
use super::traffic::{Process, message_in};
use crate::capture::Header;
use crate::protocol::models;
use crate::scenario::{Json, Pattern};

const PROTOCOL_ARGS: &str =
    "claude -p --input-format stream-json --output-format stream-json --verbose --permission-prompt-tool stdio";

impl Person<'_, '_> {
    pub async fn open_own(&mut self) -> Result<(), Halt> {
        let (stage, scenario) = (&*self.stage, self.stage.scenario);
        let mut header = Header {
            argv: stage.setting.args.clone(),
            files: stage.setting.files.clone(),
            env: stage.setting.env.clone().into_iter().filter(|(name, _)| models::chooses_model(name)).collect(),
            ..scenario.header(&stage.runner.cli.version)
        };
        header.api_version.take_if(|_| stage.api.is_none());
        if self.is_resuming {
            let session = self.received().iter().rev().find_map(|line| line["session_id"].as_str());
            let advice = "there is no session to resume; send a prompt and wait for its result first";
            header.argv.extend(["--resume", session.ok_or_else(|| stage.failure(advice))?].map(str::to_owned));
        }
        let mut ours = Vec::from_iter(PROTOCOL_ARGS.split(' '));
        ours.extend(scenario.spec.partial_messages.then_some("--include-partial-messages"));
        if header.flag("--permission-mode").is_none() {
            ours.extend(["--permission-mode", "default"]);
        }
        header.argv.splice(..0, ours.into_iter().map(str::to_owned));
        self.cursor = (self.stage.launch(header, None)?, 0);
        self.stage.traffic.conversation.push(self.cursor.0);

        let mut initialize = Json::from_iter([("subtype".to_owned(), "initialize".into())]);
        initialize.extend(self.plan.initialize.clone());
        let (outcome, release) = (self.request(initialize).await, &self.stage.runner.cli.version);
        if outcome.is_err() && self.process().is_some_and(Process::has_refused) && scenario.allows_refusal(release) {
            self.next = self.plan.moves.len();
            return Ok(());
        }
        outcome
    }

    pub async fn close_own(&mut self) -> Result<(), Halt> {
        let index = self.cursor.0;
        self.stage.close_stdin(index);
        if self.stage.faults.is_armed("linger") {
            let has_ended =
                |stage: &mut Stage| (!matches!(stage.links[index].cli, Some(CliEnd::Real(_)))).then_some(());
            self.stage.until(Stage::step_limit, has_ended).await?;
            ["SIGTERM", "SIGKILL"].iter().for_each(|name| self.stage.signal(index, name));
        }
        self.wait("the CLI to exit after its stdin closed", |process| process.exit.as_ref().map(drop)).await.map(drop)
    }

    pub async fn act_as_own(&mut self, next: &Move) -> Result<(), Halt> {
        match next {
            Move::Prompt(content) => {
                if self.stage.traffic.processes[self.cursor.0].was_killed {
                    self.is_resuming = true;
                    self.open_own().await?;
                }
                self.send(json!({"type": "user", "message": {"role": "user", "content": content}}))
            }
            Move::Send(line) => self.send(line.strip_suffix('\n').unwrap_or(line)),
            Move::Request(request) => self.request(request.clone()).await,
            Move::Answer(answer) => {
                let request = self.request_to_answer().await?;
                self.respond(&request, answer)
            }
            Move::AlwaysAllow => {
                let request = self.request_to_answer().await?;
                self.respond(&request, &always_allowing(&request))
            }
            _ => self.close_own().await,
        }
    }

    fn received(&self) -> &[Value] {
        self.process().map_or(&[], |process| &process.received)
    }

    fn send(&mut self, line: impl ToString) -> Result<(), Halt> {
        if let Some(process) = self.process().filter(|process| process.exit.is_some()) {
            return Err(self.stage.failure(format!("can't send: {}", process.summary())));
        }
        for line in (line.to_string() + "\n").split_inclusive('\n') {
            self.stage.send(self.cursor.0, line.into(), message_in(line.as_bytes()).unwrap_or_default());
        }
        Ok(())
    }

    async fn request(&mut self, mut request: Json) -> Result<(), Halt> {
        let sent: usize = self.stage.traffic.processes.iter().map(|process| process.requests.len()).sum();
        let (id, subtype) = (format!("req_{}", sent + 1), request.get("subtype").cloned().unwrap_or_default());
        if let Some(task) = self.received().iter().rfind(|line| line["subtype"] == "task_started")
            && (subtype == "stop_task" || subtype == "get_task_output")
        {
            request.entry("task_id").or_insert(task["task_id"].clone());
        }
        self.send(json!({"type": "control_request", "request_id": id, "request": request}))?;
        let response = Pattern::Fields(Json::from_iter([("response.request_id".to_owned(), id.into())]));
        let what = format!("the response to `{}`", subtype.as_str().unwrap_or_default());
        self.find(&what, &response, self.received().len()).await.map(drop)
    }

    /// The one that the last wait found or saw cancelled, or else the oldest open one.
    async fn request_to_answer(&mut self) -> Result<Value, Halt> {
        let passed = &self.received()[..self.cursor.1];
        let last = passed.last().unwrap_or(&Value::Null);
        let is_meant = |line: &&Value| line["type"] == "control_request" && line["request_id"] == last["request_id"];
        let is_open = self.process().is_some_and(|process| process.wire.awaits(&last["request_id"]));
        if let Some(request) =
            passed.iter().rfind(is_meant).filter(|_| is_open || last["type"] == "control_cancel_request")
        {
            return Ok(request.clone());
        }
        let oldest = |process: &Process| Some(process.wire.cli_requests.first()?.message.clone());
        Ok(self.wait("a request to answer", oldest).await?.unwrap_or_default())
    }

    /// Adds to the answer what a scenario can't know beforehand.
    pub fn respond(&mut self, request: &Value, answer: &Json) -> Result<(), Halt> {
        let (mut answer, body) = (answer.clone(), &request["request"]);
        if answer.get("behavior").is_some_and(|behavior| behavior == "allow")
            && let Some(input) = body["input"].as_object()
            && let Value::Object(changes) = answer.entry("updatedInput").or_insert(json!({}))
        {
            *changes = input.clone().into_iter().chain(std::mem::take(changes)).collect();
        }
        if let (Some(Value::Object(response)), Some(id)) = (answer.get_mut("mcp_response"), body.pointer("/message/id"))
        {
            response.entry("id").or_insert(id.clone());
        }
        let response = json!({"subtype": "success", "request_id": request["request_id"], "response": answer});
        self.send(json!({"type": "control_response", "response": response}))
    }
}
