//! Drift on a terminal.

use anstyle::Style;

use super::{WIDTH, acceptances, accepted_lines, by_kind, evidence, headline, label, short_diff};
use crate::check::config::FILE_NAME;
use crate::releases::drift::{Aspect, Change, Drift, Verdict};
use crate::report::terminal::{BOLD, GREEN, RED, YELLOW, coloured_diff};
use crate::text::{self, some_of};

/// Up to this many changes of one sort are each told in full. More would not fit on a page.
const FEW: usize = 6;

/// The changes, sorted by how much room each gets.
pub struct Page<'a> {
    drift: &'a Drift,
    /// Each is told in full.
    told: Vec<&'a Change>,
    /// Each gets a line.
    lined: Vec<&'a Change>,
    /// Each kind gets a line.
    vanished: Vec<&'a Change>,
    additions: Vec<&'a Change>,
    /// Each name, and its reason.
    accepted: Vec<(String, &'a str)>,
}

impl<'a> Page<'a> {
    pub fn new(drift: &'a Drift, is_full: bool) -> Self {
        let (accepted, mut told): (Vec<_>, Vec<_>) = drift.changes.iter().partition(|it| it.accepted.is_some());
        told.retain(|change| is_full || change.verdict != Some(Verdict::Other));
        let mut if_many = |is_sort: fn(&Change) -> bool| -> Vec<_> {
            let is_many = !is_full && !drift.has_verdicts && told.iter().filter(|change| is_sort(change)).count() > FEW;
            told.extract_if(.., |change| is_many && is_sort(change)).collect()
        };
        let lined = if_many(|change| change.breaking && change.example.is_none());
        let vanished = if_many(|change| change.breaking && change.aspect == Aspect::Vanished && !change.is_partial);
        let additions = if_many(|change| change.aspect == Aspect::Added);
        Self { drift, told, lined, vanished, additions, accepted: accepted_lines(&accepted, is_full) }
    }

    pub fn text(&self) -> String {
        let told = |breaking| {
            let changes = self.told.iter().filter(|it| it.breaking == breaking);
            changes.map(|it| change(it, self.drift.fails(it))).collect::<String>()
        };
        let section = |style: Style, word: &str, title: &str, lines: Vec<String>| {
            let lines: String = lines.iter().map(|line| format!("  {}\n", text::one_line(line))).collect();
            if lines.is_empty() { lines } else { format!("{style}{word}{style:#}{BOLD}: {title}{BOLD:#}\n{lines}\n") }
        };
        let place = |change: &Change| match &change.captures[..] {
            [first, rest @ ..] if !rest.is_empty() => format!("{first} +{}", rest.len()),
            only => only.concat(),
        };
        let width = self.lined.iter().map(|change| place(change).chars().count()).max().unwrap_or(0).min(32);
        let lined = self.lined.iter().map(|it| format!("{:19}  {:width$}  {}", it.name, place(it), it.message));
        let fitted = |(kind, paths): (&str, Vec<String>)| {
            let lines = (1..=paths.len()).map(|room| format!("{kind}: {}", some_of(&paths, room)));
            lines.enumerate().take_while(|(at, line)| *at == 0 || line.len() <= WIDTH).last().unwrap_or_default().1
        };
        let additions = by_kind(&self.additions).into_iter().map(fitted);
        let accepted = self.accepted.iter().map(|(name, reason)| format!("{name}: {reason}"));
        told(true)
            + &section(
                RED,
                "breaking",
                "no longer sent; --full shows an example of each",
                by_kind(&self.vanished).into_iter().map(fitted).collect(),
            )
            + &section(RED, "breaking", "behaviour; --full shows each diff", lined.collect())
            + &section(
                if self.drift.is_strict { RED } else { YELLOW },
                "added",
                "kinds and fields; --full shows an example of each",
                additions.collect(),
            )
            + &told(false)
            + &section(GREEN, "accepted", &format!("by {FILE_NAME}"), accepted.collect())
    }

    /// What to paste. A long list would say every name twice, so then one stands for all.
    pub fn advice(&self) -> String {
        let Some(table) = acceptances(self.drift, !self.additions.is_empty()) else { return String::new() };
        let shown = if self.lined.is_empty() && self.vanished.is_empty() { usize::MAX } else { 1 };
        let lines: String = table.lines().take(shown).map(|line| format!("  {line}\n")).collect();
        format!(
            "{BOLD}help{BOLD:#}: to accept a change, add its line under [accepted] in {FILE_NAME}, with a reason:\n{lines}\n"
        )
    }
}

fn change(change: &Change, fails: bool) -> String {
    let style = if fails { RED } else { YELLOW };
    let (name, message) = (text::one_line(&change.name.to_string()).into_owned(), headline(change));
    let mut out = format!("{style}{}[{name}]{style:#}{BOLD}: {}{BOLD:#}\n", label(change), text::one_line(&message));
    out.extend(evidence(change).iter().map(|line| format!("  {line}\n")));
    out.extend(coloured_diff(&short_diff(change)).lines().map(|line| format!("  {line}\n")));
    out + "\n"
}
