//! A folder in which a capture is written, and then scrubbed or shrunk.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Ran, repo, run};

pub struct Desk(pub TempDir);

/// The text of one of the project's captures.
pub fn capture(name: &str) -> String {
    fs::read_to_string(repo(&format!("captures/{name}.jsonl"))).unwrap()
}

pub fn parsed(lines: &str) -> Vec<Value> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn joined(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}

pub fn from_cli(message: Value) -> Value {
    json!({"t": 1, "from": "cli", "msg": message})
}

/// The same session in every other form that has one file, by name.
pub fn other_forms(capture: &str) -> Vec<(&'static str, String)> {
    let records = parsed(capture);
    let messages = || records.iter().filter(|record| record["msg"].is_object());
    let stdout = || messages().filter(|record| record["from"] == "cli").map(|record| record["msg"].clone());
    let wrapped = |wrap: fn(bool, &Value) -> Value| {
        joined(messages().map(|record| wrap(record["from"] == "cli", &record["msg"])))
    };
    vec![
        ("plain", joined(stdout())),
        ("crlf", joined(stdout()).replace('\n', "\r\n")),
        ("timestamped", stdout().map(|message| format!("2026-01-02T03:04:05.000Z\t{message}\n")).collect()),
        ("array", serde_json::to_string_pretty(&stdout().collect::<Vec<_>>()).unwrap()),
        (
            "direction",
            wrapped(
                |is_cli, message| json!({"direction": if is_cli { "received" } else { "sent" }, "message": message}),
            ),
        ),
        (
            "cassette",
            wrapped(
                |is_cli, message| json!({"dir": if is_cli { "read" } else { "write" }, "data": format!("{message}\n")}),
            ),
        ),
    ]
}

impl Desk {
    /// With the text as `in.jsonl`.
    pub fn with(input: impl AsRef<[u8]>) -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        desk.put("in.jsonl", input);
        desk
    }

    /// With the session as `in_inbound.jsonl` and `in_outbound.jsonl`.
    pub fn with_pair(capture: &str) -> Self {
        let desk = Self::with(capture);
        for (side, name) in [("cli", "in_inbound.jsonl"), ("client", "in_outbound.jsonl")] {
            let own = parsed(capture).into_iter().filter(|record| record["from"] == side && record["msg"].is_object());
            desk.put(name, joined(own.map(|record| record["msg"].clone())));
        }
        desk
    }

    pub fn at(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn put(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.at(name), bytes).unwrap();
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.at(name)).unwrap()).into_owned()
    }

    pub fn run(&self, args: &str) -> Ran {
        run(self.0.path(), shlex::split(args).unwrap())
    }

    /// Each finding's rule, level and line.
    pub fn findings(&self, args: &str) -> Vec<(String, String, u64)> {
        let report = self.run(&format!("replay --format json {args}")).json();
        let findings = report["captures"][0]["findings"].as_array().into_iter().flatten();
        let word = |value: &Value| value.as_str().unwrap().to_owned();
        findings
            .map(|found| (word(&found["rule"]), word(&found["severity"]), found["line"].as_u64().unwrap()))
            .collect()
    }

    /// Scrubs `in.jsonl`, and checks what must hold of any scrub.
    #[track_caller]
    pub fn scrubbed(&self, flags: &str) -> String {
        self.run(&format!("scrub in.jsonl -o out.jsonl {flags}")).exits(0);
        self.run(&format!("scrub out.jsonl -o again.jsonl {flags}")).exits(0).says("nothing to replace");
        let output = self.text("out.jsonl");
        assert_eq!(self.text("again.jsonl"), output);
        assert_eq!(output.lines().count(), self.text("in.jsonl").lines().count());
        assert_eq!(self.findings("out.jsonl"), self.findings("in.jsonl"), "{output}");
        output
    }
}
