//! What kind of project `init` is in, told from its files.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;
use walkdir::WalkDir;

use crate::text;

/// Where `init` puts a driver.
pub const DRIVER_FOLDER: &str = "conform";

/// Folders that hold no source of the client's own. Hidden ones are left out too.
#[rustfmt::skip]
const NOT_SOURCE: &[&str] = &[
    DRIVER_FOLDER, "node_modules", "dist", "build", "out", "target", "obj", "vendor", "venv", "env", "site-packages",
    "test", "tests", "__tests__", "examples", "docs", "Library", "Temp",
];

/// Enough to tell a project's language, also if `init` is run in a home folder.
const ENTRIES_READ: usize = 20_000;

const ACP_PACKAGES: [&str; 2] = ["@agentclientprotocol/sdk", "@zed-industries/agent-client-protocol"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    JavaScript,
    Python,
    CSharp,
    Rust,
}

/// Each language with its name, the endings of its sources, and the files that mark a project with no source yet.
const LANGUAGES: [(Language, &str, &[&str], &[&str]); 4] = [
    (Language::JavaScript, "Node.js", &["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"], &["package.json"]),
    (Language::Python, "Python", &["py"], &["pyproject.toml", "setup.py", "requirements.txt"]),
    (Language::CSharp, "C#", &["cs"], &[]),
    (Language::Rust, "Rust", &["rs"], &["Cargo.toml"]),
];

pub struct Project {
    pub language: Language,
    pub language_name: &'static str,
    /// Globs that each match a file.
    pub sources: Vec<String>,
    /// The script of an agent of the Agent Client Protocol.
    pub agent: Option<String>,
    /// The commands that install what it depends on, and build it.
    pub setup: Vec<&'static str>,
}

impl Project {
    /// Its language is the one with the most files.
    pub fn find(folder: &Path) -> Option<Self> {
        let (files, has) = (source_files(folder), |name: &str| folder.join(name).is_file());
        let count = |endings: &[&str]| files.iter().filter(|(_, ending)| endings.contains(&&**ending)).count();
        let weights = LANGUAGES.map(|it| ((count(it.2), it.3.iter().any(|name| has(name))), it));
        let (_, (language, language_name, endings, _)) =
            weights.into_iter().rev().filter(|(weight, _)| *weight > (0, false)).max_by_key(|(weight, _)| *weight)?;
        let globs = files.iter().filter(|(_, ending)| endings.contains(&&**ending));
        let sources: BTreeSet<_> = globs.map(|(start, ending)| format!("{start}*.{ending}")).collect();
        let package = text::read(&folder.join("package.json")).ok().filter(|_| language == Language::JavaScript);
        let package: Value = package.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default();
        let setup = match language {
            Language::JavaScript if has("pnpm-lock.yaml") => vec!["corepack pnpm install --frozen-lockfile"],
            Language::JavaScript if has("yarn.lock") => vec!["corepack yarn install"],
            Language::JavaScript if has("package-lock.json") => vec!["npm ci"],
            Language::JavaScript if has("package.json") => vec!["npm install"],
            Language::Python if has("requirements.txt") => vec!["pip install -r requirements.txt"],
            Language::Python if has("pyproject.toml") || has("setup.py") => vec!["pip install ."],
            _ => Vec::new(),
        };
        let setup = setup.into_iter().chain(package.pointer("/scripts/build").map(|_| "npm run build")).collect();
        Some(Self { language, language_name, sources: sources.into_iter().collect(), agent: agent(&package), setup })
    }
}

/// For each file, the start of a glob for its top folder, and its ending.
fn source_files(folder: &Path) -> Vec<(String, String)> {
    let root = Path::new(".").join(folder);
    let is_source = |name: &str| !name.starts_with('.') && !NOT_SOURCE.contains(&name) && !name.contains(".config.");
    let entries = WalkDir::new(&root).min_depth(1).into_iter();
    let entries = entries.filter_entry(|entry| entry.file_name().to_str().is_some_and(is_source));
    let described = |entry: walkdir::DirEntry| {
        let top = entry.path().strip_prefix(&root).ok()?.iter().next()?.to_str()?;
        let start = if entry.depth() > 1 { format!("{}/**/", globset::escape(top)) } else { String::new() };
        Some((start, entry.path().extension()?.to_str()?.to_owned()))
    };
    entries.take(ENTRIES_READ).flatten().filter(|entry| entry.file_type().is_file()).filter_map(described).collect()
}

fn agent(package: &Value) -> Option<String> {
    ACP_PACKAGES.iter().find_map(|name| package["dependencies"].get(name))?;
    let script = package["bin"].as_object().map_or(Some(&package["bin"]), |scripts| scripts.values().next())?;
    script.as_str().map(str::to_owned)
}
