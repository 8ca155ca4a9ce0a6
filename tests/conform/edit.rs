//! Faults made from real captures, which are never edited in place.

use std::fs;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Ran, repo, run};

pub const RESULT: &str = r#""type":"result""#;
pub const ASSISTANT: &str = r#""type":"assistant""#;
pub const EOF: &str = r#""eof":true"#;

/// A capture's lines. Each change is made at the first line that holds some text.
#[derive(Clone)]
pub struct Edit(pub Vec<String>);

impl Edit {
    pub fn of(name: &str) -> Self {
        let text = fs::read_to_string(repo(&format!("captures/{name}.jsonl"))).unwrap();
        Self(text.lines().map(str::to_owned).collect())
    }

    #[track_caller]
    pub fn find(&self, text: &str) -> usize {
        self.0.iter().position(|line| line.contains(text)).unwrap_or_else(|| panic!("no line holds {text}"))
    }

    /// The number of the line, from 1.
    #[track_caller]
    pub fn line(&self, text: &str) -> u64 {
        self.find(text) as u64 + 1
    }

    #[track_caller]
    pub fn record(&self, text: &str) -> Value {
        serde_json::from_str(&self.0[self.find(text)]).unwrap()
    }

    #[track_caller]
    pub fn remove(mut self, text: &str) -> Self {
        self.0.remove(self.find(text));
        self
    }

    /// Removes the lines from one up to another, which stays.
    #[track_caller]
    pub fn cut(mut self, from: &str, until: &str) -> Self {
        self.0.drain(self.find(from)..self.find(until));
        self
    }

    #[track_caller]
    pub fn stop_before(mut self, text: &str) -> Self {
        self.0.truncate(self.find(text));
        self
    }

    #[track_caller]
    pub fn insert_before(mut self, text: &str, record: impl ToString) -> Self {
        self.0.insert(self.find(text), record.to_string());
        self
    }

    #[track_caller]
    pub fn repeat(self, text: &str) -> Self {
        let line = self.0[self.find(text)].clone();
        self.insert_before(text, line)
    }

    #[track_caller]
    pub fn change(mut self, text: &str, change: impl FnOnce(&mut Value)) -> Self {
        let (at, mut record) = (self.find(text), self.record(text));
        change(&mut record);
        self.0[at] = record.to_string();
        self
    }

    /// Sets the value at a JSON pointer into the line's message.
    #[track_caller]
    pub fn set(self, text: &str, pointer: &str, value: impl Into<Value>) -> Self {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        self.change(text, |record| record["msg"].pointer_mut(parent).unwrap()[key] = value.into())
    }

    #[track_caller]
    pub fn replace_all(self, from: &str, to: &str) -> Self {
        self.find(from);
        Self(self.0.iter().map(|line| line.replace(from, to)).collect())
    }

    /// Lets that line and all after it come later.
    #[track_caller]
    pub fn delay(mut self, text: &str, minutes: u64) -> Self {
        for at in self.find(text)..self.0.len() {
            let mut record: Value = serde_json::from_str(&self.0[at]).unwrap();
            record["t"] = (record["t"].as_u64().unwrap() + minutes * 60_000).into();
            self.0[at] = record.to_string();
        }
        self
    }

    /// The messages, each with its sender.
    pub fn messages(&self) -> Vec<(String, Value)> {
        let records = self.0.iter().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let records = records.filter(|record| record["msg"].is_object());
        records.map(|record| (record["from"].as_str().unwrap().into(), record["msg"].clone())).collect()
    }

    /// What one side wrote, as it stood on the wire.
    pub fn side(&self, side: &str) -> Self {
        Self(
            self.messages()
                .into_iter()
                .filter(|(from, _)| from == side)
                .map(|(_, message)| message.to_string())
                .collect(),
        )
    }

    pub fn text(&self) -> String {
        self.0.iter().flat_map(|line| [line, "\n"]).collect()
    }

    /// A new folder that holds it as `a.jsonl`.
    pub fn saved(&self) -> TempDir {
        folder_with(&[("a.jsonl", self.text().as_bytes())])
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        run(self.saved().path(), args.iter().chain(&["a.jsonl"]))
    }

    /// The capture's part of the JSON report.
    pub fn report(&self) -> Value {
        self.run(&["replay", "--format", "json"]).json()["captures"][0].take()
    }

    /// Each finding as `level rule`.
    pub fn findings(&self) -> Vec<String> {
        findings_of(&self.report())
    }
}

pub fn findings_of(capture: &Value) -> Vec<String> {
    let named =
        |finding: &Value| format!("{} {}", finding["severity"].as_str().unwrap(), finding["rule"].as_str().unwrap());
    capture["findings"].as_array().unwrap().iter().map(named).collect()
}

pub fn folder_with(files: &[(&str, &[u8])]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    folder
}

/// A record of a message.
pub fn said(from: &str, message: Value) -> Value {
    serde_json::json!({ "from": from, "msg": message })
}
