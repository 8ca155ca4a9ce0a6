//! How this copy of conform was installed, so that a workflow can install the same.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::text;

const PACKAGE: &str = env!("CARGO_PKG_NAME");
const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Manager {
    Npm,
    Pip,
    Cargo,
}

enum Source {
    Registry,
    Git {
        url: String,
        commit: String,
    },
    /// A wheel or tarballs on this machine.
    Files,
    Checkout,
}

pub struct Installation {
    pub manager: Manager,
    source: Source,
    /// The folder of the executable.
    folder: PathBuf,
    /// It is among the project's own npm packages, which pin it.
    pub is_dependency: bool,
}

impl Installation {
    /// Each package manager leaves a record beside what it installs. With none, conform was built in its checkout.
    pub fn of(executable: &Path, project: &Path) -> Self {
        let by =
            |manager, source| Self { manager, source, folder: executable.with_file_name(""), is_dependency: false };
        if let Some(modules) = executable.ancestors().filter(|it| it.ends_with("node_modules")).last() {
            let owner = modules.parent().unwrap_or(modules);
            let package = json(&owner.join("package.json"));
            let wanted = ["dependencies", "devDependencies"].iter().find_map(|list| package[list][PACKAGE].as_str());
            let source =
                if wanted.is_some_and(|it| it.starts_with("file:")) { Source::Files } else { Source::Registry };
            let is_here = same_file::is_same_file(owner, Path::new(".").join(project)).unwrap_or(false);
            return Self { is_dependency: is_here && wanted.is_some(), ..by(Manager::Npm, source) };
        }
        let prefix = executable.ancestors().nth(2).unwrap_or(executable);
        match (pip_source(prefix), cargo_source(prefix)) {
            (Some(source), _) => by(Manager::Pip, source),
            (None, source) => by(Manager::Cargo, source.unwrap_or(Source::Checkout)),
        }
    }

    /// Whether this Python can import conform's helpers. pipx and `uv tool` install them where no project can.
    pub fn is_beside(&self, python: &str, project: &Path) -> bool {
        let found = which::which_in(python, std::env::var_os("PATH"), project);
        let is_beside =
            |python: PathBuf| same_file::is_same_file(python.with_file_name(""), &self.folder).unwrap_or(false);
        self.manager == Manager::Pip && found.is_ok_and(is_beside)
    }

    /// The command that installs the same version in CI.
    pub fn command(&self) -> String {
        let quoted = |word: &str| shlex::try_quote(word).unwrap_or_default().into_owned();
        match (self.manager, &self.source) {
            (Manager::Npm, Source::Files) => format!("npm install --global ./vendor/{PACKAGE}-*{VERSION}.tgz"),
            (Manager::Npm, _) => format!("npm install --global {PACKAGE}@{VERSION}"),
            (Manager::Pip, Source::Registry) => format!("pip install {PACKAGE}=={VERSION}"),
            (Manager::Pip, Source::Git { url, commit }) => {
                format!("pip install {}", quoted(&format!("git+{url}@{commit}")))
            }
            (Manager::Pip, Source::Files) => format!("pip install --no-index --find-links vendor {PACKAGE}=={VERSION}"),
            (Manager::Pip, Source::Checkout) => "pip install ./vendor/conform".into(),
            (Manager::Cargo, Source::Registry) => format!("cargo install --locked {PACKAGE}@{VERSION}"),
            (Manager::Cargo, Source::Git { url, commit }) => {
                format!("cargo install --locked --git {} --rev {} {PACKAGE}", quoted(url), quoted(commit))
            }
            (Manager::Cargo, _) => "cargo install --locked --path vendor/conform".into(),
        }
    }

    /// What the user must do before that command can work on another machine.
    pub fn advice(&self) -> Option<&'static str> {
        match &self.source {
            Source::Registry => None,
            Source::Git { url, .. } => {
                url.starts_with("file:").then_some("change its file: URL to one that CI can reach")
            }
            Source::Files if self.is_dependency => {
                Some("keep conform's .tgz files in your repository, and install them from there")
            }
            Source::Files => Some("copy the package files that you installed to vendor/, and commit them"),
            Source::Checkout => Some("add conform's repository as the git submodule vendor/conform, which pins it"),
        }
    }
}

fn json(path: &Path) -> Value {
    text::read(path).ok().and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default()
}

/// A password in the URL must not reach the workflow.
fn git(url: &str, commit: &str) -> Source {
    let public = url.split_once("://").filter(|(scheme, _)| scheme.starts_with("http")).and_then(|(scheme, rest)| {
        let end = rest.split('/').next()?.rfind('@')?;
        Some(format!("{scheme}://{}", &rest[end + 1..]))
    });
    Source::Git { url: public.unwrap_or_else(|| url.into()), commit: commit.into() }
}

/// pip writes `direct_url.json` for anything that does not come from an index (PEP 610).
fn pip_source(prefix: &Path) -> Option<Source> {
    let versions = prefix.join("lib").read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let libraries = versions.chain([prefix.join("Lib"), prefix.into()]);
    let folders = libraries.flat_map(|library| ["site-packages", "dist-packages"].map(|name| library.join(name)));
    let name = format!("{}-{VERSION}.dist-info", PACKAGE.replace('-', "_"));
    let info: PathBuf = folders.map(|folder| folder.join(&name)).find(|info| info.is_dir())?;
    let origin = json(&info.join("direct_url.json"));
    Some(match (origin["url"].as_str(), origin["vcs_info"]["commit_id"].as_str()) {
        (None, _) => Source::Registry,
        (Some(url), Some(commit)) => git(url, commit),
        _ if origin["dir_info"].is_object() => Source::Checkout,
        _ => Source::Files,
    })
}

/// cargo names each install as `NAME VERSION (KIND+URL)`, and ends a git URL with `#COMMIT`.
fn cargo_source(prefix: &Path) -> Option<Source> {
    let (record, start) = (json(&prefix.join(".crates2.json")), format!("{PACKAGE} {VERSION} ("));
    let id = record["installs"].as_object()?.keys().find_map(|id| id.strip_prefix(&start)?.strip_suffix(')'))?;
    Some(match id.split_once('+')? {
        ("git", rest) => git(rest.split(['?', '#']).next()?, rest.rsplit('#').next()?),
        ("path", _) => Source::Checkout,
        _ => Source::Registry,
    })
}
