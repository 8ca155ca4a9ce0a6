//! Workflow commands that GitHub Actions turns into annotations.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Item, client_notes, items, stray_items, summary};
use crate::check::replay::Outcome;
use crate::check::rules::Severity;
use crate::text;

/// How many changes come before the next finding of each rule, so that neither sort crowds the other out.
const CHANGES_A_ROUND: usize = 6;

pub fn render(outcome: &Outcome) -> String {
    annotations(outcome, [], &[], &[]) + &summary(outcome) + "\n"
}

pub(super) fn opening(answer: Option<String>) -> String {
    answer.map(|answer| format!("::notice title=conform::{}\n", data(&answer))).unwrap_or_default()
}

/// The outcome's annotations, and more of each sort. GitHub shows only ten errors of a step, so the gravest go
/// first: what conform could not do, the changes, which are sorted already, and one finding of each rule.
pub(super) fn annotations(
    outcome: &Outcome,
    changes: impl IntoIterator<Item = Item>,
    troubles: &[String],
    notes: &[String],
) -> String {
    let found = outcome.captures.iter().flat_map(|checked| items(outcome, checked)).chain(stray_items(outcome));
    let (mut ranked, mut counts) = (Vec::new(), BTreeMap::<_, usize>::new());
    for item in changes.into_iter().chain(found) {
        let count = counts.entry((item.title, item.severity == Severity::Error)).or_default();
        *count += 1;
        let round = if item.title == super::drift::TITLE { count.div_ceil(CHANGES_A_ROUND) } else { *count };
        ranked.push((round, item));
    }
    ranked.sort_by_key(|(round, item)| (item.severity != Severity::Error, *round));
    let troubles = outcome.troubles.iter().chain(troubles);
    let mut out: String = troubles.map(|trouble| format!("::error title=conform::{}\n", data(trouble))).collect();
    let root = repository();
    for (_, item) in ranked {
        let line = item.line.map(|line| format!(",line={line}")).unwrap_or_default();
        let file = property(&root.as_ref().and_then(|root| from_root(root, &item.file)).unwrap_or(item.file));
        out += &format!("::{} file={file}{line},title={}::{}\n", item.severity, item.title, data(&item.message));
    }
    out.extend(
        client_notes(outcome).iter().chain(notes).map(|note| format!("::notice title=conform::{}\n", data(note))),
    );
    out
}

/// The checkout that holds the current folder. Without Git, a checkout is the workflow's folder.
fn repository() -> Option<PathBuf> {
    let here = Path::new(".").canonicalize().ok()?;
    let checkout = here.ancestors().find(|folder| folder.join(".git").exists()).map(Path::to_owned);
    checkout.or_else(|| Path::new(&std::env::var_os("GITHUB_WORKSPACE")?).canonicalize().ok())
}

fn from_root(root: &Path, file: &str) -> Option<String> {
    let file = Path::new(file).canonicalize().ok()?;
    Some(file.strip_prefix(root).ok()?.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
}

fn data(text: &str) -> String {
    text::printable(text.trim_end()).replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
