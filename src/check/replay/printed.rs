//! Judges the stdout of a program that takes one prompt.

use crate::capture::{Entry, Record, Side};
use crate::check::rules::{Blame, Place, Tallies};
use crate::protocol::Body;
use crate::text;

#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Printed {
    /// With no colour codes.
    pub stdout: String,
    /// The final answer, if the session succeeded.
    pub answer: Option<String>,
    /// The session's other texts, which a program may print too.
    pub others: Vec<String>,
    /// The texts of attempts that were abandoned.
    pub abandoned: Vec<String>,
}

/// Letters and digits alone, since a program may wrap text, render its Markdown or print it as JSON.
fn letters(text: &str) -> String {
    text.replace(r"\n", "").chars().filter(|c| c.is_alphanumeric()).collect()
}

impl Printed {
    /// Follows a capture to where it gives the answer: its last `result`, or else its last line of plain text.
    pub(super) fn locate_answer(entry: &Entry, place: &mut Place) {
        let is_answer = match (entry.message(), &entry.record) {
            (Some((_, message)), _) => matches!(message.body, Body::Result(_)),
            (None, Record::Line(line)) => line.side == Side::Cli,
            _ => place.line == 0,
        };
        if is_answer {
            *place = Place::of(entry);
        }
    }

    /// Adds what it finds to the verdict, and tells whether all is well.
    pub(super) fn judge(&self, place: &Place, verdict: &mut Tallies) -> bool {
        let mut is_sound = true;
        let mut check = |rule: &str, holds: bool, message: &str, label: String| {
            verdict.view_checks += 1;
            is_sound &= holds;
            for tally in verdict.tallies.iter_mut().filter(|tally| tally.rule == rule) {
                if !tally.passes(holds) {
                    tally.report(Blame::Client, place.clone(), message).label(&*label);
                }
            }
        };
        // A text with no letters is looked for as it is.
        let times = |wanted: &str, text: &str| match letters(wanted) {
            plain if plain.is_empty() => text.matches(wanted.trim()).count(),
            plain => letters(text).matches(&plain).count(),
        };
        let allowed = |wanted: &str| self.answer.iter().chain(&self.others).map(|it| times(wanted, it)).sum::<usize>();
        if let Some(answer) = self.answer.as_ref().filter(|answer| !answer.trim().is_empty()) {
            let (count, quoted) = (times(answer, &self.stdout), text::clipped(answer, 60));
            let label = format!("stdout should have `{quoted}` once, and has it {}", text::counted(count, "time"));
            check("nothing-dropped", count > 0, "the final answer is missing from stdout", label.clone());
            // A short answer's letters can occur by chance, so a second time counts only if it is exact.
            let excused = allowed(answer) + self.abandoned.iter().map(|it| times(answer, it)).sum::<usize>();
            check(
                "text-duplicated",
                self.stdout.matches(answer.trim()).count() <= excused,
                "the final answer is printed twice",
                label,
            );
        }
        for abandoned in self.abandoned.iter().filter(|_| self.answer.is_some()) {
            let label = format!("stdout should not have `{}`", text::clipped(abandoned, 60));
            let is_gone = times(abandoned, &self.stdout) <= allowed(abandoned);
            check("text-duplicated", is_gone, "text of an abandoned attempt is printed", label);
        }
        is_sound
    }
}
