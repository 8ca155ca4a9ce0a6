//! `conform.toml`.

mod cli;
mod client;
pub mod keys;
mod mistakes;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use regex::bytes::Regex;
use schemars::JsonSchema;
use semver::Version;
use serde::{Deserialize, Deserializer, de};

use crate::check::rules::{self, CATALOGUE, Finding, Severity};
use crate::protocol::kinds;
use crate::protocol::release::{self, Releases};
use crate::system::platform::files;
use crate::{scrub, text};
pub use cli::CliTable;
pub use client::{ClientKind, ClientTable, SEEN_IN_TERMINAL};

pub const FILE_NAME: &str = "conform.toml";

/// A project's settings for conform.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Kinds that conform does not know yet and your client does, named as findings name them: `system/new_thing`.
    #[serde(deserialize_with = "kind_names")]
    pub known: Vec<String>,
    /// With false, the project's own scenarios are the whole suite, and do not add to the built-in ones.
    built_in_scenarios: Option<bool>,
    /// A level for each rule that is not to have its own.
    #[schemars(schema_with = "levels_schema")]
    rules: BTreeMap<RuleName, Level>,
    /// Findings that a capture is meant to have. One that no longer occurs fails the run.
    expected: Vec<ExpectedEntry>,
    /// Changes that `drift` and `gate` let pass: the name that the report gives each, and why. A name that ends
    /// in `*` stands for all that start so.
    pub accepted: BTreeMap<String, Reason>,
    /// Regular expressions for what is to be scrubbed besides the secrets that conform knows.
    #[schemars(with = "Vec<String>")]
    scrub: Vec<SecretPattern>,
    pub client: client::ClientTable,
    pub cli: CliTable,
    #[serde(skip)]
    path: PathBuf,
    /// Scenarios are a later layer, so whoever reads the settings hands this in.
    #[serde(skip)]
    shown_on_purpose: Option<ShownOnPurpose>,
}

/// What a scenario expects, by its name, its project's folder and the release.
type ShownOnPurpose = fn(&Path, &Path, Option<&Version>) -> Vec<Expected>;

/// Why a change is no trouble.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Reason(#[serde(deserialize_with = "reason")] pub String);

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Level {
    Off,
    Warning,
    Error,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ExpectedEntry {
    /// The capture's path, or a glob, from this file's folder.
    #[serde(deserialize_with = "glob")]
    #[schemars(with = "String")]
    capture: GlobMatcher,
    /// The rule that it breaks.
    #[schemars(schema_with = "rule_schema")]
    rule: RuleName,
    /// Why that is as it should be.
    #[serde(deserialize_with = "reason")]
    reason: String,
    /// The first release for which this holds.
    #[serde(default, deserialize_with = "release::bound")]
    #[schemars(with = "Option<String>")]
    since: Option<Version>,
    /// The first release for which this no longer holds.
    #[serde(default, deserialize_with = "release::bound")]
    #[schemars(with = "Option<String>")]
    until: Option<Version>,
}

impl ExpectedEntry {
    fn releases(&self) -> Releases<'_> {
        Releases { since: self.since.as_ref(), until: self.until.as_ref() }
    }
}

/// A rule that a capture is meant to break.
#[derive(Clone, Debug)]
pub struct Expected {
    pub rule: String,
    pub reason: String,
    /// The file that says so.
    pub origin: String,
}

#[derive(Debug, thiserror::Error)]
#[error("{place}: {message}")]
pub struct ConfigError {
    place: String,
    message: String,
}

/// The file in the folder, or above it up to the repository's root. It can name a command to run, so one above the
/// folder counts only if it is the user's own.
pub fn nearest(folder: &Path) -> Option<PathBuf> {
    for above in folder.ancestors() {
        let path = above.join(FILE_NAME);
        if path.is_file() && (above == folder || files::is_own(&path)) {
            return Some(path);
        }
        if above.join(".git").exists() {
            break;
        }
    }
    None
}

impl Config {
    /// The named file, or else the nearest one in or above `folder`, or else the defaults.
    pub fn find(named: Option<&Path>, folder: &Path) -> Result<Self, ConfigError> {
        let Some(path) = named.map(Path::to_owned).or_else(|| nearest(folder)) else { return Ok(Self::default()) };
        let shown = text::path(path.strip_prefix(folder).unwrap_or(&path));
        let unreadable =
            |error: std::io::Error| ConfigError { place: text::place_of(&error, &shown), message: error.to_string() };
        let source = text::read(&path).map_err(unreadable)?;
        let config: Self = toml::from_str(&source).map_err(|error| {
            let before = source.get(..error.span().map_or(0, |span| span.start)).unwrap_or("");
            ConfigError {
                place: format!("{shown}:{}", before.split('\n').count()),
                message: mistakes::explained(&error, &source),
            }
        })?;
        if let Some(entry) = config.expected.iter().find(|entry| entry.releases().is_empty()) {
            let message = format!("the [[expected]] entry for `{}` {}", entry.capture.glob(), release::EMPTY_RANGE);
            return Err(ConfigError { place: shown, message });
        }
        if let Some(message) = config.client.mistake() {
            return Err(ConfigError { place: shown, message });
        }
        Ok(Self { path: path.canonicalize().map_err(unreadable)?, ..config })
    }

    pub fn with_scenarios(self, shown_on_purpose: ShownOnPurpose) -> Self {
        Self { shown_on_purpose: Some(shown_on_purpose), ..self }
    }

    pub fn has_built_in_scenarios(&self) -> bool {
        self.built_in_scenarios != Some(false)
    }

    /// The folder of the file that was read, if one was.
    pub fn folder(&self) -> Option<&Path> {
        self.path.parent()
    }

    pub fn file_name(&self) -> &OsStr {
        self.path.file_name().unwrap_or_default()
    }

    /// The same kinds, levels and patterns, for captures that `[[expected]]` is not about.
    pub fn expecting_nothing(&self) -> Self {
        Self { known: self.known.clone(), rules: self.rules.clone(), scrub: self.scrub.clone(), ..Self::default() }
    }

    /// The finding at the level that its rule is given, or nothing if the rule is off.
    pub fn levelled(&self, finding: Finding) -> Option<Finding> {
        let severity = match self.rules.get(&RuleName(finding.rule)) {
            Some(Level::Off) => return None,
            Some(Level::Warning) => Severity::Warning,
            Some(Level::Error) => Severity::Error,
            None => finding.severity,
        };
        Some(Finding { severity, ..finding })
    }

    pub fn scrub_options(&self) -> scrub::Options {
        scrub::Options { patterns: self.scrub.iter().map(|pattern| pattern.0.clone()).collect(), all_text: false }
    }

    pub fn rules_off(&self) -> Vec<&'static str> {
        self.rules.iter().filter_map(|(rule, level)| (*level == Level::Off).then_some(rule.0)).collect()
    }

    /// With no release, `since` and `until` rule nothing out.
    pub fn expected_for(&self, capture: &Path, release: Option<&Version>) -> Vec<Expected> {
        let found = (!self.expected.is_empty()).then(|| capture.canonicalize().ok()).flatten();
        let Some((capture, folder)) = found.zip(self.path.parent()) else { return Vec::new() };
        let shared = folder.ancestors().enumerate().find_map(|(up, base)| Some((up, capture.strip_prefix(base).ok()?)));
        let relative = shared.map(|(up, rest)| Path::new(&"../".repeat(up)).join(rest)).unwrap_or_default();
        self.expected_at(&[&relative, &capture], release)
    }

    /// What its scenario shows on purpose, if the capture is in the project's baseline.
    pub fn expected_by_scenario(&self, capture: &Path, release: Option<&Version>) -> Vec<Expected> {
        let project = self.folder().unwrap_or(Path::new(""));
        let in_baseline = |name: &&OsStr| {
            let stored = project.join("captures").join(name).with_added_extension("jsonl");
            same_file::is_same_file(stored, capture).unwrap_or(false)
        };
        let name = capture.file_stem().filter(|_| capture.is_file()).filter(in_baseline);
        self.shown_on_purpose.zip(name).map_or(Vec::new(), |(of, name)| of(name.as_ref(), project, release))
    }

    /// For a capture that has any of these paths, from this file's folder. It need not exist.
    pub fn expected_at(&self, paths: &[&Path], release: Option<&Version>) -> Vec<Expected> {
        let applies = |entry: &&ExpectedEntry| {
            paths.iter().any(|path| entry.capture.is_match(path))
                && release.is_none_or(|release| entry.releases().contains(release))
                && self.rules.get(&entry.rule) != Some(&Level::Off)
        };
        let origin = self.file_name().to_string_lossy();
        let expected = |entry: &ExpectedEntry| Expected {
            rule: entry.rule.0.into(),
            reason: entry.reason.clone(),
            origin: origin.to_string(),
        };
        self.expected.iter().filter(applies).map(expected).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct RuleName(&'static str);

impl<'de> Deserialize<'de> for RuleName {
    fn deserialize<D: Deserializer<'de>>(toml: D) -> Result<Self, D::Error> {
        rules::named(&String::deserialize(toml)?).map(|about| Self(about.name)).map_err(de::Error::custom)
    }
}

#[derive(Clone, Debug)]
struct SecretPattern(Regex);

impl<'de> Deserialize<'de> for SecretPattern {
    /// An error does not quote the pattern, which may spell out a secret.
    fn deserialize<D: Deserializer<'de>>(toml: D) -> Result<Self, D::Error> {
        struct Source;
        impl de::Visitor<'_> for Source {
            type Value = SecretPattern;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("a regular expression in quotes")
            }

            fn visit_str<E: de::Error>(self, source: &str) -> Result<SecretPattern, E> {
                // Only a pattern for text is sure never to cut a character in two.
                let regex = regex::Regex::new(source).and_then(|_| Regex::new(source)).map_err(|error| {
                    let why = mistakes::in_regex(&error);
                    E::custom(format!("the pattern is not a regular expression that conform reads: {why}"))
                })?;
                match regex.is_match(b"") {
                    true => Err(E::custom("the pattern matches empty text; make it need at least one character")),
                    false => Ok(SecretPattern(regex)),
                }
            }
        }
        toml.deserialize_str(Source)
    }
}

fn rule_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({ "enum": CATALOGUE.iter().map(|about| about.name).collect::<Vec<_>>() })
}

fn levels_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
    let level = generator.subschema_for::<Level>();
    let rules: BTreeMap<_, _> = CATALOGUE.iter().map(|about| (about.name, &level)).collect();
    schemars::json_schema!({ "type": "object", "properties": rules, "additionalProperties": false })
}

fn kind_names<'de, D: Deserializer<'de>>(toml: D) -> Result<Vec<String>, D::Error> {
    let (names, prefixes) = (Vec::<String>::deserialize(toml)?, kinds::prefixes().collect::<Vec<_>>());
    let mut typed = names.iter().filter_map(|name| name.find('/').map(|slash| &name[..=slash]));
    match typed.find(|prefix| !prefixes.contains(prefix)) {
        Some(prefix) => Err(de::Error::custom(text::unknown("family of kinds", prefix, &prefixes))),
        None => Ok(names),
    }
}

fn glob<'de, D: Deserializer<'de>>(toml: D) -> Result<GlobMatcher, D::Error> {
    let typed = String::deserialize(toml)?.replace('\\', "/");
    let glob = GlobBuilder::new(typed.trim_start_matches("./")).literal_separator(true).build();
    glob.map(|glob| glob.compile_matcher()).map_err(de::Error::custom)
}

fn reason<'de, D: Deserializer<'de>>(toml: D) -> Result<String, D::Error> {
    let reason = Some(String::deserialize(toml)?).filter(|reason| !reason.trim().is_empty());
    reason.ok_or(de::Error::custom("the reason is empty; say why this is expected"))
}
