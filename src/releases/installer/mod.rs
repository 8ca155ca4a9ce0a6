//! Finds the CLI that `--cli` names, and has npm install releases.

mod npm;
pub mod sdk;

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, io};

use semver::Version;
use tokio::process::Command;

use self::npm::Npm;
use crate::protocol::release;
use crate::system::platform::{children, signals};
use crate::system::process::{self, Sandbox};
use crate::text;

const PACKAGE: &str = "@anthropic-ai/claude-code";
const START_LIMIT: Duration = Duration::from_secs(60);

/// A CLI that has been seen to start.
#[derive(Clone, Debug)]
pub struct Cli {
    /// An absolute path.
    pub path: PathBuf,
    pub version: Version,
}

#[derive(Debug, thiserror::Error)]
pub enum CliError {
    #[error("`npm:{}` names no release; write an exact one, such as npm:2.1.358, or a tag, such as npm:latest", text::one_line(.0))]
    BadVersion(String),
    #[error("there is no npm on PATH; install Node.js, or give --cli the path of a CLI")]
    NoNpm,
    #[error("npm can't list the CLI's releases: {0}")]
    Registry(String),
    /// The fault is with this release or path, and another may work.
    #[error("{cli} can't be installed or started: {reason}")]
    Unusable { cli: String, reason: String },
    #[error("can't install into {}; set CONFORM_CACHE to a folder that conform may write", text::path(.folder))]
    Cache { folder: PathBuf, source: io::Error },
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Resolves a path, a command on `PATH`, `npm:VERSION` or `npm:TAG`. A release is installed once, into the cache.
/// `installing` is called before the wait for an install.
pub fn resolve(cli: &OsStr, installing: impl FnOnce(&Version)) -> Result<Cli, CliError> {
    let typed = cli.to_string_lossy();
    let version = match typed.strip_prefix("npm:") {
        Some(name) => release_named(name)?,
        None => {
            let unusable = |reason| CliError::Unusable { cli: text::one_line(&typed).into_owned(), reason };
            let advice = "there is no such program; give the path of a CLI, or a release such as npm:2.1.358";
            let path = std::path::absolute(which::which(cli).map_err(|_| unusable(advice.to_owned()))?)?;
            let path = children::executable(path);
            return Ok(Cli { version: version_of(&path, &Sandbox::new()?).map_err(unusable)?, path });
        }
    };
    cached(version, installing)
}

/// The release that a version or a tag, such as `latest`, names.
pub fn release_named(typed: &str) -> Result<Version, CliError> {
    if let Ok(version) = Version::parse(release::name_in(typed)) {
        return Ok(version);
    }
    let tag = typed.trim().trim_start_matches("npm:");
    let unknown = || CliError::BadVersion(tag.to_owned());
    let is_word = tag.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    if !is_word || !tag.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return Err(unknown());
    }
    let npm = Npm::new()?;
    let tagged = npm.view(PACKAGE, &[&format!("dist-tags.{tag}")])?.pop().ok_or_else(unknown)?;
    // If npm would take none, the install of the tagged one says why.
    Ok(npm.choice(PACKAGE, tag).unwrap_or(tagged))
}

/// Every published release, oldest first.
pub fn releases() -> Result<Vec<Version>, CliError> {
    let mut releases: Vec<Version> = Npm::new()?.view(PACKAGE, &["versions"])?;
    releases.sort();
    Ok(releases)
}

/// A release whose files go on drop, unless it was in the cache already.
pub struct Borrowed {
    pub cli: Cli,
    _install: Option<Install>,
}

/// Gives a release without adding it to the cache.
pub fn borrow(version: &Version) -> Result<Borrowed, CliError> {
    let cache = cache()?;
    if let Some(cli) = cli_in(&cache.join(version.to_string()), version) {
        return Ok(Borrowed { cli, _install: None });
    }
    let install = Install::new(&cache, "borrowed-", version, false)?;
    Ok(Borrowed { cli: install.cli.clone(), _install: Some(install) })
}

fn cache() -> Result<PathBuf, CliError> {
    let chosen = env::var_os("CONFORM_CACHE").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let root = chosen.or_else(|| Some(dirs::cache_dir()?.join("conform")));
    let root = root.ok_or_else(|| io::Error::other("this user has no cache folder; set CONFORM_CACHE"))?;
    Ok(std::path::absolute(root.join("cli"))?)
}

fn unwritable(folder: &Path) -> impl Fn(io::Error) -> CliError {
    |source| CliError::Cache { folder: folder.to_owned(), source }
}

/// A release gets its place in the cache by a rename, once it has started. So whatever is there is whole.
fn cached(version: Version, installing: impl FnOnce(&Version)) -> Result<Cli, CliError> {
    let cache = cache()?;
    let folder = cache.join(version.to_string());
    if let Some(cli) = cli_in(&folder, &version) {
        return Ok(cli);
    }
    installing(&version);
    fs::create_dir_all(&cache).map_err(unwritable(&cache))?;
    let lock = File::create(cache.join(format!("{version}.lock"))).map_err(unwritable(&cache))?;
    lock.lock().map_err(unwritable(&cache))?;
    if cli_in(&folder, &version).is_none() {
        // With the lock held, these can only be the remains of a damaged copy or of an install that was killed.
        let partial = format!("{version}.partial-");
        for entry in cache.read_dir().map_err(unwritable(&cache))?.flatten() {
            if entry.path() == folder || entry.file_name().to_string_lossy().starts_with(&partial) {
                fs::remove_dir_all(entry.path()).map_err(unwritable(&cache))?;
            }
        }
        let install = Install::new(&cache, &partial, &version, true)?;
        fs::rename(install.npm.folder(), &folder).map_err(unwritable(&cache))?;
    }
    cli_in(&folder, &version).ok_or_else(|| unwritable(&cache)(io::ErrorKind::NotFound.into()))
}

/// `which` knows that on Windows the command is `claude.cmd`, as npm itself is `npm.cmd`.
fn cli_in(folder: &Path, version: &Version) -> Option<Cli> {
    let path = which::which(folder.join("node_modules").join(".bin").join("claude")).ok()?;
    Some(Cli { path: children::executable(path), version: version.clone() })
}

/// A release in a temporary folder of the cache, which unlike the system's has room for it.
struct Install {
    cli: Cli,
    npm: Npm,
}

impl Install {
    fn new(cache: &Path, prefix: &str, version: &Version, is_kept: bool) -> Result<Self, CliError> {
        fs::create_dir_all(cache).map_err(unwritable(cache))?;
        let npm = Npm::in_folder(cache, prefix).map_err(|error| match error {
            CliError::Io(error) if error.kind() != io::ErrorKind::Interrupted => unwritable(cache)(error),
            error => error,
        })?;
        // The package's install script puts its binary in place.
        npm.depend_on(PACKAGE, &version.to_string()).map_err(unwritable(cache))?;

        let unusable = |reason| CliError::Unusable { cli: format!("npm:{version}"), reason };
        let own_cache = npm.own_cache();
        let mut args = vec!["install", "--no-audit", "--no-fund", "--include=optional"];
        args.extend((!is_kept).then_some(&*own_cache));
        npm.run(&args).map_err(|reason| unusable(format!("npm failed: {reason}")))?;
        let cli = cli_in(npm.folder(), version).ok_or_else(|| unusable("npm installed no `claude`".to_owned()))?;
        version_of(&cli.path, &Sandbox::new()?).map_err(|reason| {
            unusable(format!("{reason}\nIt needs its install script: check that npm's `ignore-scripts` is off."))
        })?;
        Ok(Self { cli, npm })
    }
}

fn version_of(path: &Path, sandbox: &Sandbox) -> Result<Version, String> {
    let mut command = Command::new(path);
    sandbox.confine(command.arg("--version").current_dir(sandbox.project()));
    let printed = stdout_of(&mut command, START_LIMIT).map_err(|reason| format!("`--version` failed: {reason}"))?;
    let version = printed.split_whitespace().find_map(|word| Version::parse(word).ok());
    version.ok_or_else(|| format!("`--version` printed `{}`, with no version in it", text::clipped(printed.trim(), 80)))
}

/// What the command printed, or why it failed.
fn stdout_of(command: &mut Command, limit: Duration) -> Result<String, String> {
    let output = process::output(command, limit).map_err(|error| error.to_string())?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let stderr = String::from_utf8_lossy(&output.stderr);
    let quoted = stderr.lines().take(8).map(|line| format!("\n  {}", text::clipped(line, 200)));
    Err(signals::exit_of(output.status).to_string() + &quoted.collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[ignore = "installs the real CLI with npm"]
    fn a_published_release_can_be_borrowed_and_goes_again() {
        let releases = releases().unwrap();
        assert!(releases.is_sorted() && releases.contains(&Version::new(2, 1, 358)));
        let is_cached = |version: &Version| cache().unwrap().join(version.to_string()).exists();
        let version = releases.iter().rfind(|version| !is_cached(version)).unwrap();

        let borrowed = borrow(version).unwrap();
        let path = borrowed.cli.path.clone();
        assert_eq!(version_of(&path, &Sandbox::new().unwrap()).as_ref(), Ok(version));
        drop(borrowed);
        assert!(!path.exists() && !is_cached(version));
        assert!(matches!(borrow(&Version::new(2, 1, 99_999)), Err(CliError::Unusable { .. })));
    }
}
