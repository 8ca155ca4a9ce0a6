//! The files with which a project starts.

mod installation;
mod program;
mod project;
mod shape;
mod way_in;
mod workflow;

use std::path::Path;

use self::installation::Installation;
use self::program::variable;
use self::project::Project;
use self::shape::Shape;
use self::way_in::WayIn;
use crate::check::config::{ClientKind, Config, FILE_NAME};
use crate::text;

const WORKFLOW: &str = ".github/workflows/conform.yml";

/// The release that the built-in scenarios were last recorded with.
const PINNED_CLI: &str = "npm:2.1.358";

/// They give a first verdict in seconds: an answer, a broken connection and a permission.
const FIRST_SCENARIOS: &str = "answer-markdown stream-cut permission-deny";

const TERMINAL_SETTINGS: &str = r#"
# More is judged if you say what the screen shows besides answers, and which keys the app takes.
# shows = ["prompts", "streaming", "thinking", "tools", "error"]
[client.keys]
# stop = "Escape"
# allow = "y Enter"
# deny = "n Enter"
# busy = "esc to interrupt"
"#;

/// What the files depend on.
pub struct Start {
    project: Option<Project>,
    installation: Installation,
    way_in: Option<WayIn>,
    /// The project has settings, and so has chosen its way in.
    has_settings: bool,
    /// `conform test` can run.
    has_live_client: bool,
}

impl Start {
    pub fn new(folder: &Path, executable: &Path) -> Self {
        let (project, installation) = (Project::find(folder), Installation::of(executable, folder));
        let way_in = project.as_ref().and_then(|project| WayIn::find(project, &installation));
        let settings = Some(folder.join(FILE_NAME)).filter(|file| file.exists());
        let configured = settings.as_ref().and_then(|file| Config::find(Some(file), folder).ok());
        let has_live_client = configured
            .map_or(way_in.is_some(), |config| config.client.commands().any(|(kind, _)| kind != ClientKind::Adapter));
        Self { project, installation, way_in, has_settings: settings.is_some(), has_live_client }
    }

    /// Each file's path in the project, and its text.
    pub fn files(&self) -> Vec<(String, String)> {
        let settings = include_str!("config.toml").replace("# CLIENT\n", &self.client_table());
        let drivers = self.new_way_in().into_iter().flat_map(|way_in| way_in.files.clone());
        [(FILE_NAME.into(), settings)]
            .into_iter()
            .chain(drivers)
            .chain([(WORKFLOW.into(), workflow::text(self))])
            .collect()
    }

    fn new_way_in(&self) -> Option<&WayIn> {
        self.way_in.as_ref().filter(|_| !self.has_settings)
    }

    /// How the user starts conform.
    fn command(&self) -> &'static str {
        if self.installation.is_dependency { "npx conform" } else { "conform" }
    }

    /// Each scenario of a page starts a browser.
    fn jobs(&self) -> &'static str {
        let has_browser = self.way_in.as_ref().is_some_and(|it| matches!(it.shape, Shape::Web | Shape::Electron));
        if has_browser { " --jobs 2" } else { "" }
    }

    fn client_table(&self) -> String {
        let quoted = |text: &str| toml::Value::from(text).to_string();
        let mut table =
            String::from("[client]\n# How conform starts your client. `conform test --help` explains each way in.\n");
        let chosen = self.way_in.as_ref().map(|it| it.kind);
        table.extend(self.way_in.iter().map(|it| format!("{} = {}\n", it.kind.name(), quoted(&it.command))));
        for (kind, example) in [
            (ClientKind::Run, &*format!("my-client {}", variable("CONFORM_PROMPT"))),
            (ClientKind::Terminal, "my-app"),
            (ClientKind::Acp, "my-agent"),
            (ClientKind::Driver, "my-driver"),
        ] {
            table.extend((chosen != Some(kind)).then(|| format!("# {} = {}\n", kind.name(), quoted(example))));
        }
        table += "\n# The gate fails only on changes to what your client's source names.\n";
        table += &match self.project.as_ref().filter(|project| project.suits_gate()) {
            Some(project) => format!("sources = {}\n", toml::Value::from(project.globs())),
            None => "# sources = [\"src\"]\n".into(),
        };
        table + if chosen == Some(ClientKind::Terminal) { TERMINAL_SETTINGS } else { "" }
    }

    /// What to do next, step by step.
    pub fn next_steps(&self) -> String {
        let (conform, jobs, way_in) = (self.command(), self.jobs(), self.new_way_in());
        let mut lines = Vec::new();
        if let Some((project, WayIn { shape, kind, command, .. })) = self.project.as_ref().zip(way_in) {
            lines.push(format!(
                "This looks like {}, in {}. {FILE_NAME} starts it with:",
                shape.noun(),
                project.language.name()
            ));
            lines.push(format!("  {}: {command}", kind.name()));
        }
        lines.push(match way_in.map(|it| (it.shape, it.files.first())) {
            Some((Shape::Other, Some((driver, _)))) => format!("Fill in {driver}, and get a first verdict:"),
            Some((Shape::Web | Shape::Proxy, _)) => "Once it listens on the port in PORT, get a first verdict:".into(),
            _ if self.has_live_client => "Get a first verdict:".into(),
            _ => format!("Name your client under [client] in {FILE_NAME}, and get a first verdict:"),
        });
        lines.extend(
            way_in.iter().flat_map(|it| it.install.iter().chain(&it.build)).map(|command| format!("  {command}")),
        );
        lines.push(format!("  {conform} test --cli {PINNED_CLI}{jobs} {FIRST_SCENARIOS}"));
        lines.push(
            "With no names it plays every scenario. Then record a baseline, with the release that you use today:"
                .into(),
        );
        lines.push(format!("  {conform} gate --cli {PINNED_CLI} --update{jobs}"));
        if let Some(advice) = self.installation.advice().filter(|_| !self.has_settings) {
            lines.push(format!("conform was installed from this machine. For the workflow, {advice}."));
        }
        lines.iter().map(|line| format!("{}\n", text::one_line(line))).collect()
    }
}
