//! conform runs your client through this file. Each method does to it what a person would, and must not wait for a turn.
//!
//! Fill them in. Remove from the greeting what your client can't do or doesn't show, since conform judges all that is
//! left. Stdout is for conform alone, so log to stderr.

use serde_json::{Value, json};

/// `conform schema driver` lists more, such as "streaming" and "thinking". If your client has only visible text to give,
/// write `["screen"]`, and have `view` return `json!({"screen": text})`.
const SHOWS: &[&str] = &["prompts", "text", "tools", "permissions", "state", "error"];
const CAN: &[&str] = &["answer", "interrupt", "resume"];

/// Keep your client here.
struct Driver {}

impl Driver {
    /// `cli` is also first on PATH as `claude`.
    fn open(cli: &str, cwd: &str) -> Self {
        todo(&format!("opens a session that starts {cli} in {cwd}"))
    }

    /// This can come during a turn.
    fn prompt(&mut self, text: &str) {
        todo(&format!("sends the prompt: {text}"))
    }

    /// Take each part from your client's own state, as it is now.
    fn view(&mut self) -> Value {
        json!({
            // Oldest first: {"kind": "prompt" or "text", "text": …}, and {"kind": "tool", "id": …, "result": …}.
            "blocks": todo::<Value>("gives the transcript"),
            // The ids of the tool calls that the person is asked about.
            "permissions": [],
            // "ready", or "streaming" during a turn.
            "state": "ready",
            // The words that are shown if the last turn failed.
            "error": null,
        })
    }

    /// The decision has `allow`, and perhaps a `message`, or the `answers` to the model's questions.
    fn answer(&mut self, call: &str, decision: &Value) {
        todo(&format!("answers the tool call {call} with {decision}, or remove it from CAN"))
    }

    fn interrupt(&mut self) {
        todo("presses Stop, or remove it from CAN")
    }

    fn resume(&mut self, cli: &str, cwd: &str) {
        todo(&format!("ends the CLI and continues its session with {cli} in {cwd}, or remove it from CAN"))
    }

    fn close(&mut self) {
        todo("ends the session, and waits for its CLI to exit")
    }
}

fn todo<T>(what: &str) -> T {
    eprintln!("fill in examples/conform_driver.rs, so that it {what}");
    std::process::exit(1)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut session = None::<Driver>;
    for line in std::io::stdin().lines() {
        let action: Value = serde_json::from_str(&line?)?;
        let text = |key: &str| action[key].as_str().unwrap_or_default();
        match (text("type"), &mut session) {
            ("hello", _) => println!("{}", json!({"version": 1, "shows": SHOWS, "can": CAN})),
            ("open", Some(driver)) => driver.resume(text("cli"), text("cwd")),
            ("open", None) => session = Some(Driver::open(text("cli"), text("cwd"))),
            ("prompt", Some(driver)) => driver.prompt(text("text")),
            ("answer", Some(driver)) => driver.answer(text("call"), &action),
            ("interrupt", Some(driver)) => driver.interrupt(),
            ("view", driver) => {
                println!("{}", json!({"id": action["id"], "view": driver.as_mut().map_or(json!({}), Driver::view)}));
            }
            ("close", Some(driver)) => driver.close(),
            _ => {}
        }
    }
    Ok(())
}
