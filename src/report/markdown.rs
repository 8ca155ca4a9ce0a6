//! Markdown for a pull request. Whatever comes from a capture stands in code, where nothing is markup.

use super::Item;
use super::drift::{self, acceptances, accepted_lines, answer, by_kind, headline, label, notes, short_diff, summary};
use crate::check::config::FILE_NAME;
use crate::check::replay::Outcome;
use crate::releases::drift::{Aspect, Change, Drift, Verdict};
use crate::text;

pub fn replay(outcome: &Outcome) -> String {
    let title = if outcome.client_kind.is_some() { "conform test" } else { "conform replay" };
    heading(title, outcome.exit_status(), &super::summary(outcome))
        + &findings(outcome)
        + &remarks(&outcome.troubles, &super::client_notes(outcome))
}

pub fn drift(drift: &Drift, is_full: bool) -> String {
    opening(answer(drift, &Default::default()))
        + &heading("conform drift", drift.exit_status(), &summary(drift))
        + &changes(drift, is_full)
        + &remarks(&drift.troubles, &notes(drift))
}

pub fn opening(answer: Option<String>) -> String {
    answer.map(|answer| format!("**{}**\n\n", code(&answer))).unwrap_or_default()
}

pub fn heading(title: &str, status: u8, summary: &str) -> String {
    format!("## {title}: {}\n\n{}\n\n", if status == 0 { "ok" } else { "failed" }, code(summary))
}

pub fn remarks(troubles: &[String], notes: &[String]) -> String {
    let troubles = troubles.iter().map(|trouble| format!("**Error:** {}\n\n", code(trouble)));
    troubles.chain(notes.iter().map(|note| format!("Note: {}\n\n", code(note)))).collect()
}

pub fn findings(outcome: &Outcome) -> String {
    let item = |Item { severity, title, file, line, message }| {
        let place = line.map_or(file.clone(), |line| format!("{file}:{line}"));
        format!("**{severity}** {} in {}\n\n{}", code(title), code(&place), block("text", &message))
    };
    let found = outcome.captures.iter().flat_map(|checked| super::items(outcome, checked));
    found.chain(super::stray_items(outcome)).map(item).collect()
}

/// A line for each change, which unfolds to its evidence.
pub fn changes(drift: &Drift, is_full: bool) -> String {
    let (accepted, mut open): (Vec<_>, Vec<_>) = drift.changes.iter().partition(|change| change.accepted.is_some());
    open.retain(|change| is_full || change.verdict != Some(Verdict::Other));
    let (additions, others): (Vec<&Change>, Vec<_>) =
        open.iter().partition(|change| change.aspect == Aspect::Added && change.verdict.is_none());
    let line = |it: &&Change| {
        let place = it.named_at.first().map(|at| format!(", named at {}", code(&format!("{}:{}", at.file, at.line))));
        format!(
            "- **{}** {}: {}{}\n",
            label(it),
            code(&it.name.to_string()),
            code(&headline(it)),
            place.unwrap_or_default()
        )
    };
    let mut out: String = others.iter().map(line).collect();
    let added =
        |(kind, paths): (&str, Vec<String>)| format!("- **added** {}: {}\n", code(kind), code(&paths.join(", ")));
    out.extend(by_kind(&additions).into_iter().map(added));
    let accepted = accepted_lines(&accepted, is_full);
    out.extend(accepted.iter().map(|(name, reason)| format!("- **accepted** {}: {}\n", code(name), code(reason))));
    out += "\n";
    out += &folded("Examples and diffs", &open.into_iter().map(evidence).collect::<String>());
    let advice = format!("To accept a change, add its line under [accepted] in {FILE_NAME} and give the reason");
    out + &folded(&advice, &acceptances(drift, false).map(|table| block("toml", &table)).unwrap_or_default())
}

fn evidence(change: &Change) -> String {
    let lines: String = drift::evidence(change).iter().flat_map(|line| [line, "\n"]).collect();
    format!("{}\n\n{}", code(&change.name.to_string()), block("diff", &(lines + &short_diff(change))))
}

fn folded(summary: &str, body: &str) -> String {
    if body.is_empty() {
        String::new()
    } else {
        format!("<details><summary>{summary}</summary>\n\n{body}\n</details>\n\n")
    }
}

/// More backticks than any run of them in the text, and at least `least`.
fn fence(text: &str, least: usize) -> String {
    "`".repeat(least.max(text.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1))
}

pub fn code(text: &str) -> String {
    let (fence, pad) = (fence(text, 1), if text.contains('`') || text.is_empty() { " " } else { "" });
    format!("{fence}{pad}{}{pad}{fence}", text::one_line(text))
}

fn block(language: &str, text: &str) -> String {
    let fence = fence(text, 3);
    format!("{fence}{language}\n{}\n{fence}\n\n", text::printable(text.trim_end()))
}
