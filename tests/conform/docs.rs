//! Runs the commands that the README and the docs show. A `console` block must also print what it shows.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::edit::Edit;
use crate::support::{Ran, repo, run};

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(repo("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.extension().unwrap() == "md").chain([repo("README.md")]);
    pages.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

/// With conform first on `PATH`, and then the folder's `fake`, so that `claude` is never a real one.
pub fn shell(folder: &Path, line: &str) -> Ran {
    let built = Path::new(env!("CARGO_BIN_EXE_conform")).parent().unwrap();
    let path = format!("{}:{}:{}", built.display(), folder.join("fake").display(), std::env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    shell.args(["-c", line]).current_dir(folder).env("PATH", path).env_remove("CLICOLOR_FORCE").stdin(Stdio::null());
    shell.output().unwrap().into()
}

/// A user's project, with the files that the commands name.
fn project(page: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    for from in ["captures", "conform.toml", "examples/python"] {
        shell(folder.path(), &format!("mkdir -p examples && cp -R '{}' {from}", repo(from).display())).exits(0);
    }
    shell(folder.path(), "cp -R captures new-captures && cp examples/python/adapter.py .").exits(0);
    let client = fs::read_to_string(repo("examples/python/client.py")).unwrap();
    let with_bug = client.replace("draft.text = text or draft.text", "draft.text, draft.tokens = text, 0");
    write("client.py", if page.contains("conform shrink") { &with_bug } else { &client });
    write("my_client.py", "import os\nassert os.environ['ANTHROPIC_BASE_URL']\n");
    write("denied.yaml", blocks(page, "yaml").first().unwrap_or(&""));
    write("session.jsonl", &Edit::of("thinking-interleaved").remove(r#""type":"tool_result""#).text());
    write("stdout.jsonl", &Edit::of("text").side("cli").text());
    run(folder.path(), ["shim", "fake", "--play", "stdout.jsonl"]).exits(0);
    folder
}

#[test]
fn console_blocks_print_what_they_show() {
    let mut count = 0;
    for (_, page) in pages() {
        for (command, output) in blocks(&page, "console").iter().map(|block| block.split_once('\n').unwrap()) {
            assert_eq!(shell(&repo(""), command.strip_prefix("$ ").unwrap()).stdout, output, "{command}");
            count += 1;
        }
    }
    assert!(count >= 1);
}

#[test]
fn settings_are_valid_and_links_lead_somewhere() {
    for (path, page) in pages() {
        for settings in blocks(&page, "toml") {
            let folder = Edit::of("text").saved();
            fs::write(folder.path().join("conform.toml"), settings).unwrap();
            // An adapter that the settings name is not there, but that shows only once they have been read.
            let ran = run(folder.path(), ["replay", "a.jsonl"]);
            assert!(ran.status == Some(0) || ran.stderr.contains("the adapter ended"), "{settings}\n{}", ran.stderr);
        }
        assert!(!page.lines().any(|line| line.starts_with('@')), "{} has a placeholder", path.display());
        let links = page.split("](").skip(1).map(|rest| rest.split([')', '#']).next().unwrap());
        for link in links.filter(|link| !link.starts_with("https://")) {
            assert!(path.parent().unwrap().join(link).exists(), "{}: {link}", path.display());
        }
    }
}

#[test]
fn the_readme_counts_the_rules() {
    let rules = run(&repo(""), ["rules", "--format", "markdown"]).stdout.matches("\n### ").count();
    assert!(fs::read_to_string(repo("README.md")).unwrap().contains(&format!(" {rules} rules")));
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "installs the real CLI with npm, and needs Python"]
    fn commands_run() {
        let mut count = 0;
        // `packaging/check` runs the installs, in folders of their own.
        for (path, page) in pages().into_iter().filter(|(path, _)| !path.ends_with("install.md")) {
            let folder = project(&page);
            for line in blocks(&page, "sh").iter().flat_map(|block| block.lines()) {
                // What the newest release does is not for this test to say.
                let ran = shell(folder.path(), &line.replace("latest", "2.1.358"));
                let may_find_drift = line.contains("2.1.218") && ran.status == Some(1);
                assert!(
                    ran.status == Some(0) || may_find_drift,
                    "{}: {line}\n{}\n{}",
                    path.display(),
                    ran.stdout,
                    ran.stderr
                );
                count += 1;
            }
        }
        assert!(count >= 20);
    }
}
