//! The history on a terminal.

use super::{Answers, COLUMNS, cells, lifetime, need_line, types, values};
use crate::protocol::history::{Detail, Source};
use crate::protocol::kinds;
use crate::releases::history::{Entry, Lifetime};
use crate::report::terminal::{BOLD, note, wrapped};
use crate::text;

/// Up to this many entries are each told in full. More make a table.
const FEW: usize = 4;

pub fn render(answers: &Answers) -> String {
    let mut out: String = answers.sentences().iter().map(|it| format!("{BOLD}{it}{BOLD:#}\n")).collect();
    out.extend(answers.needs.iter().flatten().map(|need| format!("  {}\n", need_line(need))));
    out.extend((!out.is_empty()).then_some("\n"));
    for (heading, rows) in answers.listed() {
        out += &format!("{BOLD}{heading}{BOLD:#}\n");
        out.extend(rows.iter().map(|row| match row.label {
            Some(label) => format!("  {label}[{}]: {}\n", row.name, row.text),
            None => format!("  {}: {}\n", row.name, row.text),
        }));
        out.push('\n');
    }
    out += &match &answers.entries[..] {
        [kind, fields @ ..]
            if !fields.is_empty() && fields.iter().all(|it| it.path.parent().as_ref() == Some(kind.path)) =>
        {
            in_full(kind) + &table(fields)
        }
        all if all.len() <= FEW || answers.is_full => all.iter().map(in_full).collect(),
        all => table(all),
    };
    out + &answers.coverage().iter().map(|line| note(line)).collect::<String>()
}

fn in_full(entry: &Entry) -> String {
    let name = entry.path.to_string();
    let meaning = kinds::all().find(|(kind, _)| *kind == name).map(|(_, meaning)| ("meaning", meaning.into()));
    let mut rows: Vec<(&str, String)> = meaning.into_iter().collect();
    rows.extend((!entry.path.segments.is_empty()).then(|| ("type", types(entry))));
    rows.extend((!entry.field.values.is_empty()).then(|| ("values", values(entry))));
    for source in Source::BOTH {
        rows.push((source.word(), entry.lifetime(source).map_or("never".into(), with_scenario)));
        let gaps = entry.lifetime(source).into_iter().flat_map(|life| &life.gaps);
        rows.extend(gaps.map(|[gone, back]| ("", format!("gone in {gone}, and back in {back}"))));
        rows.extend(entry.details.iter().filter(|(_, life)| life.source == source).map(
            |(detail, life)| match detail {
                Detail::Value(value) => ("", format!("`{value}` {}", lifetime(life))),
                other => ("", format!("as {other} {}", lifetime(life))),
            },
        ));
    }
    let row =
        |(key, text): &(&str, String)| format!("  {key:9} {}\n", wrapped(&text::one_line(text), 98, &" ".repeat(12)));
    format!("{BOLD}{}{BOLD:#}\n{}\n", text::one_line(&name), rows.iter().map(row).collect::<String>())
}

fn with_scenario(life: &Lifetime) -> String {
    match (&*life.fact.scenario, life.follows_failure) {
        ("", _) => lifetime(life),
        (scenario, false) => format!("{}, in the scenario {scenario}", lifetime(life)),
        (scenario, true) => format!("{}, in the scenario {scenario}, which fails before that", lifetime(life)),
    }
}

fn table(entries: &[Entry]) -> String {
    let rows: Vec<_> = [COLUMNS.map(str::to_owned)].into_iter().chain(entries.iter().map(cells)).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(60);
    let widths: Vec<_> = (0..COLUMNS.len()).map(width).collect();
    let line = |row: &[String; 5]| {
        let padded: Vec<_> = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        format!("{}\n", padded.join("  ").trim_end())
    };
    rows.iter().map(line).chain(["\n".into()]).collect()
}
