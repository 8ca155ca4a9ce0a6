//! The workflow for GitHub Actions.

use serde_json::json;

use super::installation::{Installation, Manager};
use super::program::{self, SCRIPTS};
use super::project::{Language, Project};
use super::shape::Shape;
use super::{PINNED_CLI, Start};

pub fn text(start: &Start) -> String {
    let Start { project, installation: Installation { manager, is_dependency, .. }, has_live_client, .. } = start;
    let project = project.as_ref().filter(|_| *has_live_client || *is_dependency);
    let language = project.map(|it| it.language);
    let action =
        |name, key, version| format!("      - uses: actions/setup-{name}\n        with:\n          {key}: {version}\n");
    let mut steps = match language {
        Some(Language::Go) => action("go@v6", "go-version", "stable"),
        Some(Language::CSharp) => action("dotnet@v5", "dotnet-version", "10.x"),
        _ => String::new(),
    };
    if *manager == Manager::Pip || language == Some(Language::Python) {
        steps += &action("python@v6", "python-version", "\"3.13\"");
    }
    let way_in = start.way_in.as_ref().filter(|_| *has_live_client);
    // The other installs are written into a manifest. The workflow's shell is bash on Windows too.
    let install = way_in
        .and_then(|it| it.install.as_ref())
        .map(|it| it.replace('\\', "/"))
        .filter(|_| language == Some(Language::Python));
    let is_page = way_in.is_some_and(|it| it.shape == Shape::Web);
    let needs_packages = *is_dependency || language == Some(Language::JavaScript) || (is_page && install.is_none());
    let commands = (project.filter(|_| needs_packages).map(|it| node_setup(it).to_owned()).into_iter())
        .chain(project.filter(|it| it.language == Language::Python).into_iter().flat_map(python_setup))
        .chain(install)
        .chain(way_in.and_then(|it| it.build.clone()))
        .chain((!is_dependency).then(|| start.installation.command()));
    let is_plain = |command: &str| command.chars().all(|c| c.is_ascii_alphanumeric() || " ./@=_-".contains(c));
    steps.extend(
        commands.map(|it| format!("      - run: {}\n", if is_plain(&it) { it } else { json!(it).to_string() })),
    );

    let check = match has_live_client {
        true => format!("Test the client\n        id: check\n        run: CONFORM test --cli {PINNED_CLI}JOBS --format github"),
        false => "Replay the baseline\n        id: check\n        run: CONFORM replay captures --require-snapshots --format github".into(),
    };
    let is_electron = way_in.is_some_and(|it| it.shape == Shape::Electron);
    let display = if is_electron && !cfg!(windows) { "xvfb-run " } else { "" };
    // The commands in the settings are for this system's shell.
    let runner = if cfg!(windows) && *has_live_client { "windows-latest" } else { "ubuntu-latest" };
    let template = include_str!("workflow.yml").replace("CHECK", &check).replace("ubuntu-latest", runner);
    let template = template.replace("JOBS", start.jobs()).replace("CONFORM", &format!("{display}{}", start.command()));
    template.replace("      # INSTALL\n", &steps)
}

fn node_setup(project: &Project) -> &'static str {
    match () {
        () if project.has("pnpm-lock.yaml") => "corepack pnpm install --frozen-lockfile",
        () if project.has("yarn.lock") => "corepack yarn install",
        () if project.has("bun.lock") => "npm install --global bun && bun install --frozen-lockfile",
        () if project.has("package-lock.json") => "npm ci",
        () => "if [ -f package.json ]; then npm install; fi",
    }
}

fn python_setup(project: &Project) -> impl Iterator<Item = String> {
    let venv = program::venv(project).map(|venv| {
        format!("python -m venv {venv} && echo \"$GITHUB_WORKSPACE/{venv}/{SCRIPTS}\" >> \"$GITHUB_PATH\"")
    });
    let install = match () {
        () if project.has("uv.lock") => Some("pip install uv && uv sync --locked --inexact"),
        () if project.has("requirements.txt") => Some("pip install -r requirements.txt"),
        () => (project.has("pyproject.toml") || project.has("setup.py")).then_some("pip install ."),
    };
    venv.into_iter().chain(install.map(str::to_owned))
}
