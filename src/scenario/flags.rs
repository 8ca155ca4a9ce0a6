//! The two kinds of flag in a scenario: those that the stand-in adds, and those that the client must pass itself.

use serde_json::Value;

use crate::capture::Header;
use crate::check::exchange::OptionName;
use crate::scenario::{Json, Options};

const MODE: &str = "--permission-mode";

/// Flags that a person's settings could stand for. They change what happens, but not which lines a client must handle.
const SETTINGS: &[&str] = &[
    "--model",
    "--fallback-model",
    "--effort",
    "--thinking",
    "--thinking-display",
    "--max-thinking-tokens",
    "--max-turns",
    "--max-budget-usd",
    "--system-prompt",
    "--append-system-prompt",
    "--agent",
    "--name",
    "--tools",
    MODE,
];

/// The same, but the CLI adds up their values.
const LISTS: &[&str] = &["--allowedTools", "--allowed-tools", "--disallowedTools", "--disallowed-tools", "--add-dir"];

/// The same, but their values are JSON objects that can be merged.
const OBJECTS: &[&str] = &["--settings", "--agents"];

#[derive(Clone, Debug, PartialEq)]
struct Flag {
    name: String,
    values: Vec<String>,
}

impl Flag {
    fn is_setting(&self) -> bool {
        [SETTINGS, LISTS, OBJECTS].iter().any(|names| names.contains(&&*self.name))
    }

    fn args(&self) -> Vec<String> {
        match &self.values[..] {
            [value] => vec![format!("{}={value}", self.name)],
            values => [&self.name].into_iter().chain(values).cloned().collect(),
        }
    }

    fn is_passed_in(&self, command: &Header) -> bool {
        let same = |a: &str, b: &str| a == b || object(a).is_some_and(|a| Some(a) == object(b));
        command.flag(&self.name).is_some_and(|passed| self.values.first().is_none_or(|value| same(value, passed)))
    }
}

/// A scenario's flags.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ScenarioFlags(Vec<Flag>);

impl ScenarioFlags {
    pub fn new(args: &[String]) -> Self {
        let mut flags: Vec<Flag> = Vec::new();
        for arg in args {
            match (flags.last_mut().filter(|_| !arg.starts_with('-')), arg.split_once('=')) {
                (Some(flag), _) => flag.values.push(arg.clone()),
                (None, Some((name, value))) => flags.push(Flag { name: name.into(), values: vec![value.into()] }),
                (None, None) => flags.push(Flag { name: arg.clone(), values: Vec::new() }),
            }
        }
        Self(flags)
    }

    pub fn permission_mode(&self) -> Option<&str> {
        self.0.iter().rfind(|flag| flag.name == MODE)?.values.first().map(String::as_str)
    }

    /// Parts them into the options that a client takes, of those `offered`, and the arguments that are left.
    pub fn split(&self, offered: &[OptionName]) -> (Options, Vec<String>) {
        let mut options = Options::default();
        let is_left = |flag: &&Flag| !matches!(&flag.values[..], [value] if options.take(&flag.name, value, offered));
        let args = self.0.iter().filter(is_left).flat_map(Flag::args).collect();
        (options, args)
    }

    /// The arguments, but for these flags.
    pub fn without(&self, names: &[impl AsRef<str>]) -> Vec<String> {
        self.0.iter().filter(|flag| names.iter().all(|name| name.as_ref() != flag.name)).flat_map(Flag::args).collect()
    }

    /// A flag that the stand-in may not add, and that the client does not pass.
    pub fn missing_from(&self, command: &Header) -> Option<&str> {
        self.0.iter().find(|flag| !flag.is_setting() && !flag.is_passed_in(command)).map(|flag| &*flag.name)
    }

    /// A flag to which both give a value, and not the same.
    pub fn at_odds_with(&self, other: &Self) -> Option<&str> {
        let differs = |flag: &&Flag| other.0.iter().any(|it| it.name == flag.name && it.values != flag.values);
        self.0.iter().filter(|flag| !LISTS.contains(&&*flag.name)).find(differs).map(|flag| &*flag.name)
    }

    /// A flag to which the client gives a value of its own. `mode` is one that it has chosen since the start.
    pub fn overridden_in(&self, command: &Header, mode: Option<&str>) -> Option<&str> {
        let is_overridden = |flag: &&Flag| match mode {
            Some(_) if flag.name == MODE => mode != self.permission_mode(),
            // One in a file can't be merged with the scenario's.
            _ if OBJECTS.contains(&&*flag.name) => command.flag(&flag.name).is_some_and(|it| object(it).is_none()),
            _ => SETTINGS.contains(&&*flag.name) && !flag.is_passed_in(command),
        };
        self.0.iter().find(is_overridden).map(|flag| &*flag.name)
    }

    /// The client's arguments with the flags that settings could stand for. As with a person's settings, the client's own
    /// choice wins, unless it is `default`.
    pub fn apply(&self, mut args: Vec<String>) -> Vec<String> {
        let client = Header { argv: args.clone(), ..Header::default() };
        // The CLI's own default mode differs between releases, and can be one that never asks.
        let asking = Flag { name: MODE.into(), values: vec!["default".into()] };
        let flags = self.0.iter().chain(self.permission_mode().is_none().then_some(&asking));
        let mut added = Vec::new();
        for Flag { name, values } in flags.filter(|flag| flag.is_setting()) {
            let ours = values.first().map_or("", String::as_str);
            let replacement = match client.flag(name) {
                _ if name == MODE && client.has_any(&["--dangerously-skip-permissions"]) => continue,
                Some(theirs) if OBJECTS.contains(&&**name) => merged(ours, theirs),
                Some(theirs) if !LISTS.contains(&&**name) => (theirs == "default").then(|| ours.to_owned()),
                // With `=`, a list can't swallow a prompt that follows it.
                _ => {
                    added.extend(values.iter().map(|value| format!("{name}={value}")));
                    continue;
                }
            };
            replacement.inspect(|value| replace(&mut args, name, value));
        }
        [added, args].concat()
    }
}

fn object(json: &str) -> Option<Json> {
    serde_json::from_str(json).ok()
}

fn merged(ours: &str, theirs: &str) -> Option<String> {
    fn merge(ours: &mut Json, theirs: Json) {
        for (key, value) in theirs {
            match (ours.get_mut(&key), value) {
                (Some(Value::Object(ours)), Value::Object(theirs)) => merge(ours, theirs),
                (_, value) => drop(ours.insert(key, value)),
            }
        }
    }
    let mut ours = object(ours)?;
    merge(&mut ours, object(theirs)?);
    Some(Value::Object(ours).to_string())
}

fn replace(args: &mut [String], name: &str, value: &str) {
    let mut is_value = false;
    for arg in args {
        if std::mem::replace(&mut is_value, arg == name) {
            *arg = value.into();
        } else if arg.strip_prefix(name).is_some_and(|rest| rest.starts_with('=')) {
            *arg = format!("{name}={value}");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        line.split_whitespace().map(str::to_owned).collect()
    }

    #[test]
    fn settings_are_added_under_the_clients_own_choices() {
        for (scenario, client, expected) in [
            ("", "-p hi", "--permission-mode=default -p hi"),
            ("", "--dangerously-skip-permissions", "--dangerously-skip-permissions"),
            ("--permission-mode plan", "--permission-mode default", "--permission-mode plan"),
            ("--permission-mode plan", "--permission-mode=auto", "--permission-mode=auto"),
            ("--model sonnet --forward-subagent-text", "-p", "--model=sonnet --permission-mode=default -p"),
            ("--model=sonnet", "--model opus", "--permission-mode=default --model opus"),
            (
                "--allowedTools Bash Read",
                "--allowedTools Edit",
                "--allowedTools=Bash --allowedTools=Read --permission-mode=default --allowedTools Edit",
            ),
            (
                r#"--settings {"a":{"b":1,"c":1}}"#,
                r#"--settings={"a":{"c":2}}"#,
                r#"--permission-mode=default --settings={"a":{"b":1,"c":2}}"#,
            ),
        ] {
            assert_eq!(ScenarioFlags::new(&words(scenario)).apply(words(client)).join(" "), expected, "{scenario}");
        }
    }

    #[test]
    fn a_flag_that_changes_the_lines_must_be_the_clients_own() {
        let flags = ScenarioFlags::new(&words(r#"--model sonnet --replay-user-messages --json-schema {"a":1,"b":2}"#));
        let command = |line| Header { argv: words(line), ..Header::default() };
        assert_eq!(flags.missing_from(&command("-p")), Some("--replay-user-messages"));
        assert_eq!(flags.missing_from(&command("--replay-user-messages --json-schema {}")), Some("--json-schema"));
        assert_eq!(flags.missing_from(&command(r#"--replay-user-messages --json-schema={"b":2,"a":1}"#)), None);
        assert_eq!(flags.overridden_in(&command("--model opus"), None), Some("--model"));
        assert_eq!(flags.overridden_in(&command("--model=sonnet"), None), None);
        let with_settings = ScenarioFlags::new(&words("--settings {}"));
        assert_eq!(with_settings.overridden_in(&command("--settings mine.json"), None), Some("--settings"));
        assert_eq!(with_settings.overridden_in(&command(r#"--settings {"a":1}"#), None), None);
        let (planning, auto) =
            (ScenarioFlags::new(&words("--permission-mode plan")), command("--permission-mode auto"));
        assert_eq!(planning.overridden_in(&auto, None), Some("--permission-mode"));
        assert_eq!(planning.overridden_in(&auto, Some("plan")), None);
    }
}
