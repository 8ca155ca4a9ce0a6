//! The files with which a project starts.

mod installation;
mod project;
mod workflow;

use std::fmt::Write;
use std::path::Path;

use serde_json::json;

use self::installation::{Installation, Manager};
use self::project::{DRIVER_FOLDER, Language, Project};
use crate::check::config::{ClientKind, FILE_NAME};
use crate::scenario::{BUILT_IN, LoadError, Scenario};

const WORKFLOW: &str = ".github/workflows/conform.yml";

/// The release that the built-in scenarios were last recorded with.
const PINNED_CLI: &str = "npm:2.1.358";

const WAYS_IN: &str = r#"# How conform starts your client. Give one of these; `conform test --help` explains the first three.
# run = 'my-client "$CONFORM_PROMPT"'
# acp = "my-agent"
# driver = "my-driver"
# adapter = "my-adapter"
"#;

/// What the files depend on.
pub struct Start {
    project: Option<Project>,
    installation: Installation,
}

impl Start {
    pub fn new(folder: &Path, executable: &Path) -> Self {
        Self { project: Project::find(folder), installation: Installation::of(executable, folder) }
    }

    /// Each file's path in the project, and its text. A project that has settings has chosen its way in.
    pub fn files(&self, has_settings: bool) -> Result<Vec<(String, String)>, LoadError> {
        let mut files = vec![(FILE_NAME.into(), config(&self.client_table())?)];
        files.extend(self.driver_files().into_iter().filter(|_| !has_settings));
        files.push((WORKFLOW.into(), workflow::text(self)));
        files.extend(BUILT_IN.iter().map(|(name, yaml)| (format!("scenarios/{name}.yaml"), (*yaml).into())));
        Ok(files)
    }

    /// How the user starts conform.
    fn command(&self) -> &'static str {
        if self.installation.is_dependency { "npx conform" } else { "conform" }
    }

    fn client(&self) -> Option<(ClientKind, String)> {
        match self.project.as_ref()? {
            Project { agent: Some(script), .. } => {
                Some((ClientKind::Acp, format!("node {}", shlex::try_quote(script).ok()?)))
            }
            Project { language: Language::JavaScript, .. } => {
                Some((ClientKind::Driver, format!("node {DRIVER_FOLDER}/driver.mjs")))
            }
            Project { language: Language::Python, .. } => {
                // As a module, it finds the project's own packages.
                let python = if cfg!(windows) { "python" } else { "python3" };
                Some((ClientKind::Driver, format!("{python} -m {DRIVER_FOLDER}.driver")))
            }
            _ => None,
        }
    }

    fn client_table(&self) -> String {
        let way_in = self.client().map(|(kind, command)| format!("{} = {}\n", kind.name(), json!(command)));
        let sources = match self.project.as_ref().filter(|project| !project.sources.is_empty()) {
            Some(project) => format!("sources = {}", json!(project.sources)).replace("\",\"", "\", \""),
            None => "# sources = [\"src\"]".into(),
        };
        let why = "# The gate fails only on changes to what your client's source names.";
        format!("[client]\n{}{why}\n{sources}\n", way_in.as_deref().unwrap_or(WAYS_IN))
    }

    /// The driver comes first. Where the project can't import the driver's loop from a package, it gets a copy.
    fn driver_files(&self) -> Vec<(String, String)> {
        let (name, driver, package, has_package, copy, import, code) = match &self.project {
            Some(Project { language: Language::JavaScript, agent: None, .. }) => (
                "driver.mjs",
                include_str!("driver.mjs"),
                "\"claude-conform\"",
                self.installation.is_dependency,
                "serve.cjs",
                "\"./serve.cjs\"",
                include_str!("../../../packaging/npm/driver.js"),
            ),
            Some(Project { language: Language::Python, .. }) => (
                "driver.py",
                include_str!("driver.py"),
                "claude_conform",
                self.installation.manager == Manager::Pip,
                "serve.py",
                ".serve",
                include_str!("../../../packaging/python/claude_conform/_driver.py"),
            ),
            _ => return Vec::new(),
        };
        let files = match has_package {
            true => vec![(name, driver.to_owned())],
            false => vec![(name, driver.replace(package, import)), (copy, code.into())],
        };
        files.into_iter().map(|(name, text)| (format!("{DRIVER_FOLDER}/{name}"), text)).collect()
    }

    /// What to do next, step by step.
    pub fn next_steps(&self, has_settings: bool) -> String {
        let (conform, project) = (self.command(), self.project.as_ref().filter(|_| !has_settings));
        let mut text = project.map_or(String::new(), |it| format!("This looks like a {} project.\n", it.language_name));
        if let Some(advice) = self.installation.advice().filter(|_| !has_settings) {
            text += &format!("conform was installed from this machine. For the workflow, {advice}.\n");
        }
        let first = match (self.driver_files().first(), self.client()) {
            _ if has_settings => "Next, test your client".into(),
            (Some((driver, _)), _) => format!("Next, fill in {driver}, and test your client"),
            (None, Some(_)) => "Next, build your agent, and test it".into(),
            (None, None) => format!("Next, name your client under [client] in {FILE_NAME}, and test it"),
        };
        format!(
            "{text}{first}:\n  {conform} test --cli {PINNED_CLI}\n\
             Then record a baseline, with the release that your client works with today, as in:\n  \
             {conform} gate --cli {PINNED_CLI} --update\n"
        )
    }
}

/// With the findings that the built-in scenarios expect. `[accepted]` comes last, so that a line
/// from a report can be added at the end.
fn config(client_table: &str) -> Result<String, LoadError> {
    let mut config = include_str!("config.toml").replace("# CLIENT\n", client_table);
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
