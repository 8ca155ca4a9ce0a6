//! The rules' own explanations, for the terminal and for the docs.

use super::terminal::{BOLD, wrapped};
use crate::check::rules::{About, CATALOGUE};

type Belongs = fn(&About) -> bool;

const GROUPS: [(&str, Belongs); 3] = [
    ("Rules about the client", About::is_about_client),
    ("Rules about the wire", |about| !about.is_about_client() && !about.is_about_acp()),
    ("Rules about ACP agents", About::is_about_acp),
];

fn group(belongs: Belongs) -> impl Iterator<Item = &'static About> {
    CATALOGUE.iter().copied().filter(move |about| belongs(about))
}

fn paragraphs(about: &About) -> Vec<(&'static str, String)> {
    let parts: Vec<_> = about.judges.iter().map(|part| serde_json::json!(part).to_string().replace('"', "`")).collect();
    let all = [
        ("Broken when", about.broken_when.to_owned()),
        ("But not", about.but_not.into()),
        ("Why it matters", about.why.into()),
        ("What to do", about.fix.into()),
        ("Checked if the client shows", parts.join(" or ")),
    ];
    all.into_iter().filter(|(_, text)| !text.is_empty()).collect()
}

pub fn list() -> String {
    let mut out = String::new();
    for (heading, belongs) in GROUPS {
        out += &format!("{BOLD}{heading}{BOLD:#}\n");
        for about in group(belongs) {
            let text = wrapped(about.broken_when, 72, &" ".repeat(37));
            out += &format!("  {:25} {:8} {text}\n", about.name, about.level.to_string());
        }
        out.push('\n');
    }
    out + "`conform rules RULE` explains one.\n"
}

pub fn explanation(about: &About) -> String {
    let paragraph =
        |(heading, text): (_, String)| format!("\n{BOLD}{heading}{BOLD:#}\n  {}\n", wrapped(&text, 98, "  "));
    format!(
        "{BOLD}{}{BOLD:#} ({})\n{}",
        about.name,
        about.level,
        paragraphs(about).into_iter().map(paragraph).collect::<String>()
    )
}

pub fn markdown(about: &About) -> String {
    let point = |(heading, text): (_, String)| format!("{}\n", wrapped(&format!("- **{heading}:** {text}"), 118, "  "));
    format!(
        "### `{}` ({})\n\n{}",
        about.name,
        about.level,
        paragraphs(about).into_iter().map(point).collect::<String>()
    )
}

pub fn markdown_list() -> String {
    let section =
        |(heading, belongs)| format!("## {heading}\n\n{}", group(belongs).map(markdown).collect::<Vec<_>>().join("\n"));
    GROUPS.map(section).join("\n")
}
