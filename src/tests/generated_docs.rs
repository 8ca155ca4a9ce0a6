//! Fails when a generated part of the docs is stale. `UPDATE_DOCS=1` writes it instead.

use std::fs;
use std::path::Path;

use crate::check::config::Config;
use crate::check::replay::Replay;
use crate::protocol::history::History;
use crate::protocol::kinds;
use crate::protocol::path::FieldPath;
use crate::report::catalogue;

fn assert_current(page: &str, part: &str, text: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(page);
    let (old, opening, closing) =
        (fs::read_to_string(&path).unwrap(), format!("<!-- {part} -->\n"), format!("<!-- /{part} -->"));
    let (before, after) = (old.split_once(&opening).unwrap().0, old.split_once(&closing).unwrap().1);
    let new = format!("{before}{opening}{text}{closing}{after}");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &new).unwrap();
    }
    assert!(fs::read_to_string(&path).unwrap() == new, "{page} is stale: run `UPDATE_DOCS=1 cargo test docs`");
}

#[test]
fn the_rules() {
    assert_current("docs/rules.md", "rules", &catalogue::markdown_list());
}

#[test]
fn the_table_of_kinds() {
    let (captures, _) = crate::capture::find(&[concat!(env!("CARGO_MANIFEST_DIR"), "/captures").into()]);
    let mut checked = Replay { has_coverage: true, ..Replay::new(&Config::default()) }.run(&captures, None).captures;
    checked.retain(|checked| !checked.capture.path().ends_with("tool-heartbeat.jsonl"));
    checked.sort_by_key(|checked| checked.lines);
    let history = History::built_in();
    let row = |(kind, meaning): (String, &str)| {
        let shortest = checked.iter().find(|checked| checked.kinds.contains(&kind));
        let name = shortest.and_then(|checked| checked.capture.path().file_stem()?.to_str());
        let link = name.map(|name| format!("[{name}](../scenarios/{name}.yaml) ")).unwrap_or_default();
        let since = history.since(&FieldPath::of_kind(&kind)).map(|since| format!("{since} ")).unwrap_or_default();
        format!("| `{kind}` | {meaning} | {since}| {link}|\n")
    };
    let heading = "These are the kinds that conform knows from the CLI. Those with no scenario come from the SDK, from the CLI's own\n\
                   declarations, or from other projects' reports and captures. *Since* is from [the history](history.md).\n\n\
                   | Kind | What it tells a client | Since | Scenario |\n|---|---|---|---|\n";
    assert_current("docs/protocol.md", "kinds", &(heading.to_owned() + &kinds::all().map(row).collect::<String>()));
}

#[test]
fn the_variations() {
    let rows =
        crate::check::vary::CATALOGUE.iter().map(|it| format!("| `{}` | {} | {} |\n", it.name, it.summary, it.source));
    let table = format!("| Variation | What it does | Source |\n|---|---|---|\n{}", rows.collect::<String>());
    assert_current("docs/vary.md", "variations", &table);
}
