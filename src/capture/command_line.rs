//! What a header's command line says of the process.

use super::Header;
use crate::protocol::is_uuid;

/// A command line with one of these starts a session, whatever other words it has.
const SESSION_FLAGS: [&str; 4] = ["-p", "--print", "--output-format", "--input-format"];

/// Subcommands that clients run, which may follow the CLI's flags.
const SUBCOMMANDS: [&str; 7] = ["agents", "auth", "config", "doctor", "mcp", "plugin", "update"];

impl Header {
    /// The last value of a flag, written as `--flag value` or `--flag=value`.
    pub fn flag(&self, name: &str) -> Option<&str> {
        self.argv.iter().enumerate().rev().find_map(|(at, arg)| match arg.strip_prefix(name)? {
            "" => Some(self.argv.get(at + 1).map_or("", String::as_str)),
            rest => rest.strip_prefix('='),
        })
    }

    /// Whether any of the flags was passed.
    pub fn has_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.flag(name).is_some())
    }

    /// It is not if the CLI was run for its version, its help or a subcommand, such as `claude auth status`.
    pub fn is_session(&self) -> bool {
        let Some((program, args)) = self.argv.split_first() else { return true };
        let is_cli = program.rsplit(['/', '\\']).next().is_some_and(|name| name.split('.').next() == Some("claude"));
        let is_word =
            |arg: &String| !arg.starts_with('-') && arg.bytes().all(|it| it.is_ascii_lowercase() || it == b'-');
        let has_subcommand = args.first().is_some_and(is_word) || args.iter().any(|arg| SUBCOMMANDS.contains(&&**arg));
        self.has_any(&SESSION_FLAGS)
            || !(self.has_any(&["--version", "-v", "--help", "-h"]) || (is_cli && has_subcommand))
    }

    /// Whether stdin holds the text of a prompt, and not messages.
    pub fn reads_plain_prompt(&self) -> bool {
        self.has_any(&["-p", "--print"]) && self.flag("--input-format") != Some("stream-json")
    }

    /// Whether stdout may hold what is no message, such as the answer as plain text.
    pub fn prints_text(&self) -> bool {
        !self.is_session() || (self.reads_plain_prompt() && self.flag("--output-format") != Some("stream-json"))
    }

    pub fn resumes(&self) -> bool {
        self.has_any(&["--resume", "-r", "--continue", "-c"])
    }

    /// `--resume` also takes a title or a path, which gives no id.
    pub fn resumed_id(&self) -> Option<&str> {
        self.flag("--resume").or_else(|| self.flag("-r")).filter(|id| is_uuid(id))
    }

    /// Whether the CLI loads the project's settings and `.claude/agents`.
    pub fn reads_project(&self) -> bool {
        let has_project = |sources: &str| sources.split(',').any(|source| source.trim() == "project");
        !self.has_any(&["--bare"]) && self.flag("--setting-sources").is_none_or(has_project)
    }
}
