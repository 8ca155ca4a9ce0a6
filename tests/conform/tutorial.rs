//! Follows the tutorial and the README's first run, as their reader would.

use std::fs;

use tempfile::tempdir;

use crate::docs::shell;
use crate::support::repo;

/// A `shell-session` block shows some lines of what its commands print, and `…` for the rest. Gives each exit status.
fn follow(page: &str, client: &str) -> Vec<i32> {
    let (dir, page, mut statuses) = (tempdir().unwrap(), fs::read_to_string(repo(page)).unwrap(), Vec::new());
    let client = dir.path().join(client);
    fs::create_dir_all(client.parent().unwrap()).unwrap();
    fs::copy(repo("examples/ask.py"), &client).unwrap();
    for (language, block) in page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap()) {
        match language {
            "diff" => {
                let side =
                    |other| block.split_inclusive('\n').filter(move |it| !it.starts_with(other)).map(|it| &it[1..]);
                let (code, old) = (fs::read_to_string(&client).unwrap(), side('+').collect::<String>());
                assert!(code.contains(&old), "{old}");
                fs::write(&client, code.replace(&old, &side('-').collect::<String>())).unwrap();
            }
            "shell-session" => {
                let mut printed = String::new();
                for line in block.lines() {
                    if let Some(command) = line.strip_prefix("$ ") {
                        let ran = shell(dir.path(), command);
                        printed = ran.stderr + &ran.stdout;
                        statuses.extend(ran.status);
                    } else {
                        assert!(line.split('…').all(|part| printed.contains(part)), "no {line:?} in:\n{printed}");
                    }
                }
            }
            _ => {}
        }
    }
    statuses
}

#[test]
#[ignore = "installs the real CLI with npm, and needs Python"]
fn the_tutorial_finds_a_bug_fixes_it_and_gates_a_release() {
    assert_eq!(follow("docs/tutorial.md", "ask.py"), [0, 1, 1, 0, 0, 0, 0]);
}

#[test]
#[ignore = "installs the real CLI with npm, and needs Python"]
fn the_readme_leads_to_a_finding() {
    assert_eq!(follow("README.md", "examples/ask.py"), [1]);
}
