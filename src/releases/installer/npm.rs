//! Runs npm, with the same settings for every command, so that what it lists is what it installs.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use semver::Version;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Command;

use super::{CliError, stdout_of};
use crate::system::platform::files;
use crate::system::process::Cleanup;
use crate::text;

const LIMIT: Duration = Duration::from_secs(15 * 60);

/// The settings that say from where, and how new, packages may come. A project's others, such as `bin-links`, are
/// about its own `node_modules`.
#[rustfmt::skip]
const FETCHING: &[&str] = &[
    "registry", "replace-registry-host", "before", "min-release-age", "min-release-age-exclude",
    "proxy", "https-proxy", "noproxy", "ca", "cafile", "cert", "key", "strict-ssl",
];

/// npm, with a temporary folder as its project.
pub struct Npm {
    program: PathBuf,
    folder: TempDir,
    _cleanup: Cleanup,
}

impl Npm {
    pub fn new() -> Result<Self, CliError> {
        Self::in_folder(&env::temp_dir(), "conform-npm-")
    }

    pub fn in_folder(parent: &Path, prefix: &str) -> Result<Self, CliError> {
        let program = which::which("npm").map_err(|_| CliError::NoNpm)?;
        let cleanup = Cleanup::begin()?;
        let folder = tempfile::Builder::new().prefix(prefix).tempdir_in(parent)?;
        cleanup.cover(folder.path());
        Ok(Self { program, folder, _cleanup: cleanup })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Makes the package the folder's one dependency, and lets its install script run.
    pub fn depend_on(&self, package: &str, release: &str) -> io::Result<()> {
        let manifest = json!({"private": true, "dependencies": {package: release}, "allowScripts": {package: true}});
        fs::write(self.folder().join("package.json"), manifest.to_string())
    }

    /// For a download that must stay out of npm's own cache, which would grow by a release each time.
    pub fn own_cache(&self) -> String {
        format!("--cache={}", self.folder().join(".npm").display())
    }

    /// What npm printed, or why it failed.
    pub fn run(&self, args: &[&str]) -> Result<String, String> {
        // The settings can hold a token, so they are private and go again.
        let settings = self.folder().join(".npmrc");
        let written = files::create_private(&settings).and_then(|mut it| it.write_all(project_settings()?.as_bytes()));
        written.map_err(|error| format!("can't pass on the project's .npmrc: {error}"))?;
        let mut npm = Command::new(&self.program);
        let printed = stdout_of(npm.arg("--loglevel=error").args(args).arg("--prefix").arg(self.folder()), LIMIT);
        fs::remove_file(settings).map_err(|error| error.to_string()).and(printed)
    }

    /// The values that npm gives. Up to npm 11 a single one stands alone, and from npm 12 on it is in a list.
    pub fn view<T: DeserializeOwned>(&self, package: &str, fields: &[&str]) -> Result<Vec<T>, CliError> {
        fn flattened(value: Value) -> Vec<Value> {
            if let Value::Array(items) = value { items.into_iter().flat_map(flattened).collect() } else { vec![value] }
        }
        let json = self.run(&[&["view", package, "--json"], fields].concat()).map_err(CliError::Registry)?;
        let json = if json.trim().is_empty() { "[]" } else { &json };
        let values = serde_json::from_str(json).and_then(|value| serde_json::from_value(flattened(value).into()));
        values.map_err(|error| CliError::Registry(format!("its answer makes no sense: {error}")))
    }

    /// The release that npm would install for a tag. Unlike `view`, this heeds `min-release-age` and `before`.
    pub fn choice(&self, package: &str, tag: &str) -> Option<Version> {
        self.depend_on(package, tag).ok()?;
        let only_choose = ["--package-lock-only", "--package-lock", "--lockfile-version=3", "--ignore-scripts"];
        self.run(&[&["install", "--no-audit", "--no-fund"], &only_choose[..]].concat()).ok()?;
        let lock: Value = serde_json::from_slice(&fs::read(self.folder().join("package-lock.json")).ok()?).ok()?;
        lock["packages"][format!("node_modules/{package}")]["version"].as_str()?.parse().ok()
    }
}

/// From the `.npmrc` of the current folder, or of the nearest package above it that has one.
fn project_settings() -> io::Result<String> {
    let here = env::current_dir()?;
    let projects = here.ancestors().filter(|folder| *folder == here || folder.join("package.json").is_file());
    let Some(file) = projects.map(|folder| folder.join(".npmrc")).find(|file| file.is_file()) else {
        return Ok(String::new());
    };
    let is_for_fetching = |line: &&str| {
        let key = line.split('=').next().unwrap_or_default().trim().trim_matches('"').trim_end_matches("[]");
        // A scope's registry starts with `@`, and a registry's credentials with `//`.
        FETCHING.contains(&key) || key.starts_with('@') || key.starts_with("//") || key.starts_with("fetch-")
    };
    Ok(text::read(&file)?.lines().filter(is_for_fetching).flat_map(|line| [line, "\n"]).collect())
}
