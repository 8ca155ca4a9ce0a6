//! The workflow for GitHub Actions.

use serde_json::json;

use super::installation::{Installation, Manager};
use super::project::{Language, Project};
use super::{PINNED_CLI, Start};

pub fn text(start: &Start) -> String {
    let Start { project, installation: Installation { manager, is_dependency, .. } } = start;
    let has_client = start.client().is_some();
    let needs_python = *manager == Manager::Pip || project.as_ref().is_some_and(|it| it.language == Language::Python);
    let mut steps = String::new();
    if needs_python {
        steps += "      - uses: actions/setup-python@v6\n        with:\n          python-version: \"3.13\"\n";
    }
    let setup = project.iter().filter(|_| has_client || *is_dependency).flat_map(|Project { setup, .. }| setup);
    steps.extend(setup.map(|command| format!("      - run: {command}\n")));
    if !is_dependency {
        steps += &format!("      - name: Install conform\n        run: {}\n", json!(start.installation.command()));
    }
    let check = match has_client {
        true => format!("Test the client\n        run: CONFORM test --cli {PINNED_CLI} --format github"),
        false => "Replay the baseline\n        run: CONFORM replay captures --require-snapshots --format github".into(),
    };
    let template = include_str!("workflow.yml").replace("CHECK", &check).replace("CONFORM", start.command());
    template.replace("      # INSTALL\n", &steps)
}
