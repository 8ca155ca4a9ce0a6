//! The files of the project that `init` is in, and its language.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use regex::Regex;
use walkdir::WalkDir;

use crate::releases::concern::Sources;
use crate::text;

/// Where `init` puts a driver.
pub const DRIVER_FOLDER: &str = "conform";

/// Folders that hold no source of the client's own. Hidden ones are left out too.
#[rustfmt::skip]
const NOT_SOURCE: &[&str] = &[
    DRIVER_FOLDER, "node_modules", "dist", "build", "out", "target", "obj", "vendor", "venv", "env", "site-packages",
    "test", "tests", "__tests__", "testdata", "examples", "docs", "Library", "Temp", "__pycache__", "coverage",
];

/// Enough to tell what a project is, also if `init` is run in a home folder.
const ENTRIES_READ: usize = 20_000;
const FILES_READ: usize = 2000;
const BYTES_READ: u64 = 128 << 10;

/// The endings of manifests and pages.
const OTHER_ENDINGS: [&str; 6] = ["toml", "mod", "csproj", "html", "vue", "svelte"];

/// What only the code that talks to the CLI holds.
const NAMES_CLI: &str = r#"(?i)stream-json|claude[-_](agent|code)[-_]sdk|@anthropic-ai/claude-code|["']claude["']"#;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    JavaScript,
    Python,
    CSharp,
    Rust,
    Go,
}

impl Language {
    const ALL: [Self; 5] = [Self::JavaScript, Self::Python, Self::CSharp, Self::Rust, Self::Go];

    /// Its name, the endings of its sources, and how the names of its manifests end.
    fn facts(self) -> (&'static str, &'static [&'static str], &'static [&'static str]) {
        match self {
            Self::JavaScript => ("Node.js", &["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"], &["package.json"]),
            Self::Python => ("Python", &["py"], &["pyproject.toml", "setup.py", "requirements.txt"]),
            Self::CSharp => ("C#", &["cs"], &[".csproj"]),
            Self::Rust => ("Rust", &["rs"], &["Cargo.toml"]),
            Self::Go => ("Go", &["go"], &["go.mod"]),
        }
    }

    pub fn name(self) -> &'static str {
        self.facts().0
    }

    fn has_source(self, file: &ProjectFile) -> bool {
        self.facts().1.contains(&file.ending())
    }

    fn has_manifest(self, file: &ProjectFile) -> bool {
        self.facts().2.iter().any(|name| file.path.ends_with(name))
    }
}

pub struct ProjectFile {
    /// From the project's folder, with `/` on every system.
    pub path: String,
    /// Its start.
    pub text: String,
}

impl ProjectFile {
    /// It ends in `/`, unless it is the project's own.
    pub fn folder(&self) -> &str {
        &self.path[..self.path.rfind('/').map_or(0, |slash| slash + 1)]
    }

    pub fn name(&self) -> &str {
        &self.path[self.folder().len()..]
    }

    pub fn ending(&self) -> &str {
        self.name().rsplit_once('.').map_or("", |(_, ending)| ending)
    }
}

pub struct Project {
    pub folder: PathBuf,
    pub language: Language,
    /// The nearest to the project's folder come first.
    pub files: Vec<ProjectFile>,
    is_read_whole: bool,
}

impl Project {
    /// Its language is that of the code which talks to the CLI, or else the one with the most files.
    pub fn find(folder: &Path) -> Option<Self> {
        let ((files, is_read_whole), names_cli) = (read(folder), pattern(NAMES_CLI));
        let weight = |language: &Language| {
            let sources = || files.iter().filter(|file| language.has_source(file));
            let talking = sources().filter(|file| names_cli.is_match(&file.text)).count();
            (talking, sources().count(), files.iter().any(|file| language.has_manifest(file)))
        };
        let language = Language::ALL.into_iter().rev().max_by_key(weight).filter(|it| weight(it) > (0, 0, false))?;
        Some(Self { folder: Path::new(".").join(folder), language, files, is_read_whole })
    }

    pub fn has(&self, path: &str) -> bool {
        self.folder.join(path).exists()
    }

    pub fn sources(&self) -> impl Iterator<Item = &ProjectFile> {
        self.files.iter().filter(|file| self.language.has_source(file))
    }

    pub fn manifests(&self) -> impl Iterator<Item = &ProjectFile> {
        self.files.iter().filter(|file| self.language.has_manifest(file))
    }

    /// The manifest that is nearest to the code which talks to the CLI.
    pub fn client_manifest(&self) -> Option<&ProjectFile> {
        let names_cli = pattern(NAMES_CLI);
        let client = self.sources().find(|file| names_cli.is_match(&file.text)).or(self.sources().next());
        let around = self.manifests().filter(|it| client.is_none_or(|client| client.path.starts_with(it.folder())));
        around.max_by_key(|it| it.folder().len())
    }

    /// Globs that each match a file.
    pub fn globs(&self) -> Vec<String> {
        let glob = |file: &ProjectFile| match file.path.split_once('/') {
            Some((top, _)) => format!("{}/**/*.{}", globset::escape(top), file.ending()),
            None => format!("*.{}", file.ending()),
        };
        self.sources().map(glob).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The gate refuses sources that name nothing of the protocol.
    pub fn suits_gate(&self) -> bool {
        self.is_read_whole && Sources::read(&self.folder, &self.globs()).is_ok()
    }
}

pub fn pattern(constant: &str) -> Regex {
    Regex::new(constant).expect("the pattern is constant, and tested")
}

/// The files that tell something, and whether the walk came to its end.
fn read(folder: &Path) -> (Vec<ProjectFile>, bool) {
    let (root, is_test) = (Path::new(".").join(folder), pattern(r"\.(config|test|spec|Tests)\b|_test\.|^test_"));
    let is_source = |name: &str| !name.starts_with('.') && !NOT_SOURCE.contains(&name) && !is_test.is_match(name);
    let entries = WalkDir::new(&root).min_depth(1).sort_by_file_name().into_iter();
    let mut entries = entries.filter_entry(|entry| entry.file_name().to_str().is_some_and(is_source));
    let named = |entry: walkdir::DirEntry| {
        let parts: Option<Vec<_>> = entry.path().strip_prefix(&root).ok()?.iter().map(|part| part.to_str()).collect();
        entry.file_type().is_file().then_some(ProjectFile { path: parts?.join("/"), text: String::new() })
    };
    let tells = |file: &ProjectFile| {
        OTHER_ENDINGS.contains(&file.ending())
            || Language::ALL.iter().any(|it| it.has_source(file) || it.has_manifest(file))
    };
    let mut files: Vec<_> = entries.by_ref().take(ENTRIES_READ).flatten().filter_map(named).filter(tells).collect();
    files.sort_by_key(|file| file.path.matches('/').count());
    for file in files.iter_mut().take(FILES_READ) {
        let mut bytes = Vec::new();
        // A file that can't be read still counts by its name.
        let _ =
            File::open(root.join(&file.path)).and_then(|it| text::decoded(it).take(BYTES_READ).read_to_end(&mut bytes));
        file.text = String::from_utf8_lossy(&bytes).into();
    }
    (files, entries.next().is_none())
}
