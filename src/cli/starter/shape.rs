//! What sort of client a project is, told from the libraries that it uses and from how it takes its input.

use std::collections::BTreeSet;

use serde_json::Value;

use super::project::{Project, ProjectFile, pattern};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Acp,
    Electron,
    Terminal,
    /// A server with a page.
    Web,
    /// A server with OpenAI's API.
    Proxy,
    OnePrompt,
    /// A library, a bot, or an app whose window conform can't read.
    Other,
}

/// The first row that fits decides. Names are in lower case, with `-` for `_`.
#[rustfmt::skip]
const LIBRARIES: &[(Shape, &[&str])] = &[
    (Shape::Acp, &["@agentclientprotocol/sdk", "agent-client-protocol", "agentclientprotocol", "acp-go-sdk", "dotacp"]),
    (Shape::Electron, &["electron"]),
    (Shape::Other, &[
        "vscode", "obsidian", "unityeditor", "tauri", "eframe", "iced", "wails", "fyne.io", "avalonia", "tkinter", "pyqt6",
        "pyside6", "discord", "discordgo", "serenity", "telegraf", "grammy", "telegram", "aiogram", "teloxide", "@slack",
        "slack-bolt", "slack-go",
    ]),
    (Shape::Terminal, &[
        "ink", "blessed", "neo-blessed", "@opentui", "pi-tui", "textual", "prompt-toolkit", "urwid", "curses", "termios",
        "ratatui", "cursive", "rustyline", "reedline", "bubbletea", "tview", "tcell", "terminal.gui",
    ]),
    (Shape::Web, &[
        "express", "fastify", "koa", "hono", "next", "nuxt", "@sveltejs/kit", "fastapi", "flask", "starlette", "axum",
        "actix-web", "gin-gonic", "labstack", "gofiber", "microsoft.net.sdk.web",
    ]),
];

const SPEAKS_ACP: &str = r#"["']session/update["']"#;
const LISTENS: &str = r"\bcreateServer\(|\bBun\.serve\(|HTTPServer\(|\bweb\.run_app\(|\bListenAndServe\(";
const HAS_PAGE: &str = r"(?i)<(textarea|input)\b|contenteditable";
const IS_PROXY: &str = r"/chat/completions";
const READS_LINES: &str = r"input: *(process\.)?stdin|\binput\(|\(input,|\bin sys\.stdin\b|\bstdin\(\)|New\w+\(os\.Stdin\)|Console\.ReadLine\(";
const READS_ARGUMENTS: &str = r"\.argv\b|\bparseArgs\(|\bargparse\b|\b(commander|yargs|typer|clap|cobra)\b|@click\.|\benv::args\(|\bos\.Args\b|\bflag\.Args?\(|\bargs\[0\]|Join\(.*\bargs\)";

impl Shape {
    pub fn of(project: &Project) -> Self {
        let used = used_names(project);
        let uses = |library: &&str| used.iter().any(|name| names(name, library));
        let by_library = LIBRARIES.iter().find(|(_, libraries)| libraries.iter().any(uses)).map(|(shape, _)| *shape);
        let holds = |words| {
            let words = pattern(words);
            project.sources().any(|file| words.is_match(&file.text))
        };
        let of_server = || match pattern(HAS_PAGE) {
            _ if holds(IS_PROXY) => Self::Proxy,
            input if project.files.iter().any(|file| input.is_match(&file.text)) => Self::Web,
            _ => Self::Other,
        };
        match by_library {
            None if holds(SPEAKS_ACP) => Self::Acp,
            None if holds(LISTENS) => of_server(),
            Some(Self::Web) => of_server(),
            Some(shape) => shape,
            None if holds(READS_LINES) => Self::Terminal,
            None if holds(READS_ARGUMENTS) => Self::OnePrompt,
            None => Self::Other,
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Acp => "an ACP agent",
            Self::Electron => "an Electron app",
            Self::Terminal => "a terminal app",
            Self::Web => "a web app",
            Self::Proxy => "a server with OpenAI's API",
            Self::OnePrompt => "a program that takes one prompt",
            Self::Other => "a client that needs a driver",
        }
    }
}

/// Whether the name is the library's, or a path that goes through it.
fn names(name: &str, library: &str) -> bool {
    let is_whole = |(at, _): (usize, _)| {
        let (before, after) = (&name[..at], &name[at + library.len()..]);
        (before.is_empty() || before.ends_with('/')) && (after.is_empty() || after.starts_with(['/', '.']))
    };
    !name.starts_with('.') && name.match_indices(library).any(is_whole)
}

/// What the sources import, and what the manifests depend on.
fn used_names(project: &Project) -> BTreeSet<String> {
    let imports =
        pattern(r#"(?m)(?:\bfrom |\brequire\(|^import )["']([^"']+)|^(?:from|use|using) ([\w.]+)|^import ([\w.]+)$"#);
    // A line of go.mod, a key of Cargo.toml, a requirement of Python's, or an attribute of a .csproj.
    let depends = pattern(
        r#"(?m)^(?:require |\t)([\w./-]+) v\S+\s*$|^([\w-]+)(?: *[=<>~\[]|\s*$)|(?:^\s*|[\[,] *|Include=|Sdk=)"([\w.-]+) *["=<>~\[]"#,
    );
    let found_in = |file: &ProjectFile, names: &regex::Regex| -> Vec<String> {
        let lines = file.text.lines().filter(|line| !line.starts_with("keywords"));
        let found = lines.flat_map(|line| names.captures_iter(line));
        found.filter_map(|groups| Some(groups.iter().skip(1).flatten().next()?.as_str().into())).collect()
    };
    let in_manifest = |file: &ProjectFile| match serde_json::from_str::<Value>(&file.text) {
        // The other development packages are tools.
        Ok(package) => (package["dependencies"].as_object().into_iter().flat_map(|it| it.keys().cloned()))
            .chain(package["devDependencies"].get("electron").map(|_| "electron".into()))
            .collect(),
        Err(_) => found_in(file, &depends),
    };
    let all = project.manifests().flat_map(in_manifest).chain(project.sources().flat_map(|it| found_in(it, &imports)));
    all.map(|name| name.to_lowercase().replace('_', "-")).collect()
}
