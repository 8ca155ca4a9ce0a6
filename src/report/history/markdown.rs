//! The history as Markdown.

use super::{Answers, COLUMNS, cells, heading, need_line, values};
use crate::report::markdown::{code, remarks};

pub fn render(answers: &Answers) -> String {
    let mut out = String::from("## The protocol's history\n\n");
    out.extend(answers.sentences().iter().map(|sentence| format!("**{sentence}**\n\n")));
    out.extend(
        answers
            .needs
            .iter()
            .map(|needs| needs.iter().map(|need| format!("- {}\n", code(&need_line(need)))).collect::<String>() + "\n"),
    );
    for (edge, rows) in answers.listed() {
        out += &format!("### {}\n\n", heading(edge));
        for row in rows {
            let label = row.label.map(|label| format!("**{label}** ")).unwrap_or_default();
            out += &format!("- {label}{}: {}\n", code(&row.name), code(&row.text));
        }
        out.push('\n');
    }
    if !answers.entries.is_empty() {
        out += &format!("| {} | Values |\n{}|\n", COLUMNS.join(" | "), "|---".repeat(COLUMNS.len() + 1));
        let quoted = |text: &str| if text.is_empty() { String::new() } else { code(text).replace('|', "\\|") };
        for entry in &answers.entries {
            let [name, types, observed, declared, scenario] = cells(entry);
            let [name, scenario, values] = [name, scenario, values(entry)].map(|it| quoted(&it));
            out += &format!("| {name} | {types} | {observed} | {declared} | {scenario} | {values} |\n");
        }
        out.push('\n');
    }
    out + &remarks(&[], &answers.coverage())
}
