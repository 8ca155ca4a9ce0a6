//! The files with which a project starts.

use std::fmt::Write;

use serde_json::json;

use crate::check::config::FILE_NAME;
use crate::script::scenario::{BUILT_IN, LoadError, Scenario};

const WORKFLOW: &str = ".github/workflows/conform.yml";

/// Each file's path in the project, and its text.
pub fn files() -> Result<Vec<(String, String)>, LoadError> {
    let mut files = vec![(FILE_NAME.into(), config()?), (WORKFLOW.into(), include_str!("workflow.yml").into())];
    files.extend(BUILT_IN.iter().map(|(name, yaml)| (format!("scenarios/{name}.yaml"), (*yaml).into())));
    Ok(files)
}

/// With the findings that the built-in scenarios expect. `[accepted]` comes last, so that a line
/// from a report can be added at the end.
fn config() -> Result<String, LoadError> {
    let mut config = include_str!("config.toml").to_owned();
    for (name, yaml) in BUILT_IN {
        for expected in Scenario::built_in(name, yaml)?.findings() {
            let (rule, reason) = (expected.rule, json!(expected.reason));
            let _ = write!(
                config,
                "\n[[expected]]\ncapture = \"captures/{name}.jsonl\"\nrule = \"{rule}\"\nreason = {reason}\n"
            );
            for (key, release) in [("since", expected.releases.since), ("until", expected.releases.until)] {
                config.extend(release.map(|release| format!("{key} = \"{release}\"\n")));
            }
        }
    }
    Ok(config + include_str!("accepted.toml"))
}
