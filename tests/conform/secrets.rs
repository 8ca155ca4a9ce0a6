//! Secrets are planted wherever a client can have them, and every command that writes something is run.

use std::fs;
use std::path::PathBuf;

use walkdir::WalkDir;

use crate::edit::Edit;
use crate::fakes::Bench;
use crate::releases::{SCENARIO, cli, publish};
use crate::support::{ASK_API, Ran};

/// The last is known by the project's own pattern.
const SECRETS: [&str; 4] =
    ["ghp_q7Zk2Lw9Xb4Nc8Vd1Fg6Hj3Mp5Rs0TyUaEiO", "quillon@harbour-works.io", "/home/marisol/src", "TICKET-90817"];
/// A part of each, since one that is cut short is a leak too.
const TRACES: [&str; 4] = ["q7Zk2L", "quillon", "marisol", "90817"];
const FORMATS: [&str; 6] = ["text", "json", "junit", "github", "markdown", "html"];

/// It has its argument in a flag, the prompt, its stderr and its output. With `$2` it prints that too, and crashes.
const CLIENT: &str = r#"echo "$1" >&2
    texts='{"type":"text","text":"'"$CONFORM_PROMPT"'"},{"type":"text","text":"'"$1"'"}'
    printf '%s\n' '{"type":"control_request","request_id":"r","request":{"subtype":"initialize"}}' \
        '{"type":"user","message":{"role":"user","content":['"$texts"']}}' |
        claude -p --input-format stream-json --output-format stream-json --verbose --name "$1" |
        sed -n 's/.*"text":"\(Hello[^"]*\)".*/\1/p'
    echo "$1 $2"; [ "$2" != crashes ]"#;

/// It shows its argument whatever comes, or crashes with it.
const ADAPTER: &str = r#"while read -r line; do case $line in
    '{"type":"hello"'*) echo '{"version":1,"shows":["text"]}' ;;
    '{"type":"view"'*) [ -n "$2" ] && { echo "$1" >&2; exit 1; }; id=${line##*:}
        echo '{"id":'${id%\}}',"view":{"blocks":[{"kind":"text","text":"'"$1"'"}]}}' ;;
    esac; done"#;

fn project() -> Bench {
    let bench = Bench::new();
    fs::create_dir(bench.path("scenarios")).unwrap();
    bench.write("scenarios/one.yaml", SCENARIO).write("conform.toml", "scrub = ['TICKET-[0-9]+']");
    bench.program("mine", CLIENT).program("adapter", ADAPTER);
    cli(&bench, &format!("echo '{}' >&2", SECRETS.join(" ")));
    bench
}

fn traces_in(text: &str) -> Vec<&'static str> {
    TRACES.into_iter().filter(|trace| text.contains(trace)).collect()
}

/// Runs the command, in which `@` stands for the secrets. Only the inputs, in `bin` and `exact`, may hold them after.
#[track_caller]
fn leaks_nothing(bench: &Bench, command: &str, status: i32) -> Ran {
    let mut args = shlex::split(command).unwrap().into_iter().map(|arg| arg.replace('@', &SECRETS.join(" ")));
    let ran = Ran::from(bench.conform(&args.next().unwrap()).args(args).output().unwrap()).exits(status);
    assert_eq!(traces_in(&format!("{}{}", ran.stdout, ran.stderr)), [""; 0], "{command}\n{}{}", ran.stdout, ran.stderr);
    let is_input = |path: &PathBuf| {
        ["bin", "cache", "tmp"].iter().any(|folder| path.starts_with(bench.path(folder)))
            || path
                .parent()
                .is_some_and(|folder| folder.starts_with(bench.path("exact")) && !folder.ends_with("snapshots"))
                && path.extension().is_some_and(|ending| ending == "jsonl")
    };
    let files = WalkDir::new(bench.path("")).into_iter().map(|entry| entry.unwrap().into_path());
    for path in files.filter(|path| path.is_file() && !is_input(path)) {
        let text = String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned();
        assert_eq!(traces_in(&text), [""; 0], "{command} wrote {}:\n{text}", path.display());
    }
    ran
}

#[test]
fn a_live_clients_secrets_reach_nothing_that_is_written() {
    let bench = project();
    leaks_nothing(&bench, r#"test one --cli fake-cli --run "mine '@'" --update"#, 0);
    assert!(bench.read("captures/snapshots/run/one.snap").contains("[scrubbed-"));
    leaks_nothing(&bench, r#"gate --cli fake-cli --run "mine '@'" --update"#, 0);
    leaks_nothing(&bench, r#"gate --cli fake-cli --run "mine '@'" --strict"#, 0).says("no drift");
    for change in ["more", "crashes"] {
        for (command, formats) in
            [("test", &FORMATS[..]), ("gate", if change == "more" { &FORMATS } else { &FORMATS[..1] })]
        {
            for format in formats {
                leaks_nothing(
                    &bench,
                    &format!(r#"{command} one --cli fake-cli --run "mine '@' {change}" --strict --format {format}"#),
                    1,
                );
            }
        }
    }
    // A variant's text has a quotation mark, at which this client stops.
    leaks_nothing(&bench, r#"test --cli fake-cli --run "mine '@'""#, 1).says("conform-failures");
    publish(
        &bench,
        &format!(r#"[ $n -ge 4 -a $n -le 12 ] && words='Hello, {} \"and farewell'"#, SECRETS.join(" ")),
        "",
    );
    leaks_nothing(&bench, r#"gate --cli npm:2.1.9 --run "mine '@'""#, 1).says("conform bisect");
    leaks_nothing(&bench, r#"bisect one --good 2.1.1 --bad 2.1.9 --run "mine '@'""#, 0).says("First changed in 2.1.4");
    leaks_nothing(&bench, "scrub --check captures .conform conform-failures", 0);
}

#[test]
fn a_captures_secrets_stay_in_the_recording_and_in_show() {
    let (bench, secrets) = (project(), SECRETS.join(" "));
    leaks_nothing(&bench, "record one --cli fake-cli --out exact", 0);
    assert_eq!(traces_in(&bench.read("exact/one.jsonl")), TRACES);
    let planted = |edit: Edit, words: &str| edit.text().replace("weeks", words);
    bench.write("exact/old.jsonl", &planted(Edit::of("text-no-partials"), &secrets));
    bench.write(
        "exact/new.jsonl",
        &planted(Edit::of("text-no-partials").remove(r#""type":"result""#), &format!("now {secrets}")),
    );
    for format in ["text", "json"] {
        let shown = bench.conform(&format!("show exact/old.jsonl --format {format}")).output().unwrap();
        assert_eq!(traces_in(&Ran::from(shown).exits(0).stdout), TRACES);
    }
    leaks_nothing(&bench, "show exact/old.jsonl --format html", 0);
    leaks_nothing(&bench, "replay exact/old.jsonl --update", 0);
    leaks_nothing(&bench, "replay exact/old.jsonl --require-snapshots", 0);
    leaks_nothing(&bench, r#"replay exact/old.jsonl --adapter "adapter '@'" --update"#, 1);
    leaks_nothing(&bench, r#"replay exact/old.jsonl --adapter "adapter '@'" --vary 2"#, 1);
    leaks_nothing(&bench, "shrink exact/new.jsonl --rule missing-result -o small.jsonl", 0);
    leaks_nothing(&bench, "scrub exact/old.jsonl -o clean.jsonl", 0);
    for format in FORMATS {
        for (command, status) in [
            ("replay exact/new.jsonl", 1),
            (r#"replay exact/old.jsonl --adapter "adapter '@'""#, 1),
            (r#"replay exact/old.jsonl --adapter "adapter '@' crashes""#, 2),
            ("drift exact/old.jsonl exact/new.jsonl", 1),
            (r#"drift exact/old.jsonl exact/new.jsonl --adapter "adapter '@'""#, 1),
        ] {
            leaks_nothing(&bench, &format!("{command} --format {format}"), status);
        }
    }
}

#[test]
fn what_conforms_own_client_records_for_the_gate_and_what_record_prints_hold_no_secret() {
    let bench = project();
    leaks_nothing(&bench, "gate --cli fake-cli --update", 0);
    cli(&bench, &format!("echo '{}' >&2; read -r prompt || exit 0\n{ASK_API}; exit 1", SECRETS.join(" ")));
    leaks_nothing(&bench, "gate --cli fake-cli", 1);
    let recorded = Ran::from(bench.conform("record one --cli fake-cli --out exact").output().unwrap()).exits(1);
    assert_eq!(traces_in(&recorded.says("[scrubbed-").stdout), [""; 0]);
}

#[test]
fn scrub_check_reads_snapshots_too() {
    let bench = project();
    leaks_nothing(&bench, r#"gate --cli fake-cli --run "mine '@'" --update"#, 0);
    let snapshot = "captures/snapshots/run/one.snap";
    bench.write(snapshot, &format!("{}{}\n", bench.read(snapshot), SECRETS[0]));
    Ran::from(bench.conform("scrub --check captures").output().unwrap()).exits(1).says(snapshot);
}
