//! Workflow commands that GitHub Actions turns into annotations.

use super::{Item, client_notes, items, stray_items, summary};
use crate::check::replay::Outcome;
use crate::text;

pub fn render(outcome: &Outcome) -> String {
    annotations(outcome, [], &[], &[]) + &summary(outcome) + "\n"
}

/// The outcome's annotations, and more of each sort.
pub(super) fn annotations(
    outcome: &Outcome,
    more: impl IntoIterator<Item = Item>,
    troubles: &[String],
    notes: &[String],
) -> String {
    let found = outcome.captures.iter().flat_map(|checked| items(outcome, checked)).chain(stray_items(outcome));
    let mut out = String::new();
    for item in found.chain(more) {
        let line = item.line.map(|line| format!(",line={line}")).unwrap_or_default();
        let (file, message) = (property(&item.file), data(&item.message));
        out += &format!("::{} file={file}{line},title={}::{message}\n", item.severity, item.title);
    }
    out.extend(
        outcome.troubles.iter().chain(troubles).map(|trouble| format!("::error title=conform::{}\n", data(trouble))),
    );
    out.extend(
        client_notes(outcome).iter().chain(notes).map(|note| format!("::notice title=conform::{}\n", data(note))),
    );
    out
}

fn data(text: &str) -> String {
    text::printable(text.trim_end()).replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
