//! The history on a terminal.

use super::{Answers, COLUMNS, cells, dates, heading, need_line, types, values};
use crate::protocol::history::Source;
use crate::protocol::kinds;
use crate::releases::history::Entry;
use crate::report::terminal::{BOLD, note, wrapped};
use crate::text;

/// Up to this many entries are each told in full. More make a table.
const FEW: usize = 4;

pub fn render(answers: &Answers) -> String {
    let mut out: String = answers.sentences().iter().map(|it| format!("{BOLD}{it}{BOLD:#}\n")).collect();
    out.extend(answers.needs.iter().flatten().map(|need| format!("  {}\n", need_line(need))));
    out.extend((!out.is_empty()).then_some("\n"));
    for (edge, rows) in answers.listed() {
        out += &format!("{BOLD}{}{BOLD:#}\n", heading(edge));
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
        rows.extend([source.word()].into_iter().chain(std::iter::repeat("")).zip(dates(entry, source)));
    }
    let row =
        |(key, text): &(&str, String)| format!("  {key:9} {}\n", wrapped(&text::one_line(text), 98, &" ".repeat(12)));
    format!("{BOLD}{}{BOLD:#}\n{}\n", text::one_line(&name), rows.iter().map(row).collect::<String>())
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
