//! However conform ends, it leaves no process and no temporary file.

use std::fs;
use std::process::{Command, Stdio};

use crate::desk::{Desk, capture};
use crate::fakes::{Bench, START_CHILDREN, signal_after};
use crate::support::{Ran, conform, eventually};
use crate::wire::Wire;

/// Besides `START_CHILDREN`'s, a child that has neither the environment nor the process group of its parent.
fn hang() -> String {
    let stranger = r#"env -i perl -e 'setpgrp; exec "sleep", 600' >/dev/null 2>&1 & echo $! >> "$BENCH/pids""#;
    format!(r#"{START_CHILDREN}; {stranger}; touch "$BENCH/started"; sleep 600"#)
}

#[track_caller]
fn assert_cleans_up(args: &str, signal: &str) -> Bench {
    let bench = Bench::new();
    fs::create_dir(bench.path("scenarios")).unwrap();
    // The gate first tries a session with no prompt.
    bench.cli(&format!("read -r prompt || exit 0; {}", hang())).program("npm", &hang()).program("hang", &hang());
    // The client gives the CLI an environment of its own.
    bench.program(
        "one-prompt",
        r#"printf 'Hi.\nThere.\n' | env -i PATH="$PATH" "$CONFORM_CLI" -p --output-format stream-json"#,
    );
    bench.write("scenarios/mine.yaml", "description: It hangs.\nsteps: [prompt: Hi., wait: result]");
    bench.write("conform.toml", "").write("in.jsonl", &capture("text"));
    let child = bench.conform(args).stdin(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    signal_after(&bench.path("started"), signal, child);
    bench.assert_nothing_is_left();
    bench
}

#[test]
fn a_closed_terminal_or_sigkill_leaves_nothing() {
    for signal in ["HUP", "KILL"] {
        let is_empty = |bench: Bench, folder| eventually(folder, || bench.list(folder).is_empty());
        is_empty(assert_cleans_up("record mine --cli fake-cli --out out", signal), "out");
        is_empty(assert_cleans_up("gate mine --cli fake-cli --update", signal), ".conform/2.1.300");
        let bench = assert_cleans_up("record mine --cli npm:2.1.300 --out out", signal);
        eventually("the install to go", || bench.list("cache/cli") == ["2.1.300.lock"]);
        assert_cleans_up("api text -- hang", signal);
        assert_cleans_up("replay in.jsonl --client hang", signal);
        assert_cleans_up("test mine --cli fake-cli --driver hang", signal);
        assert_cleans_up("test mine --cli fake-cli --run one-prompt", signal);
    }
    assert_cleans_up("record -o out.jsonl -- hang", "KILL");
}

#[test]
fn an_interrupted_scrub_or_shrink_leaves_no_file() {
    for command in ["scrub - -o out.jsonl", "scrub - -o -", "shrink - --rule invalid-line -o out.jsonl"] {
        let desk = Desk::with("");
        let mut wire = Wire::start(conform(desk.0.path(), command.split(' ')).env("TMPDIR", desk.0.path()));
        // More than a pipe holds, so conform has begun to read.
        wire.send(capture("text").repeat(50));
        wire.child.kill().unwrap();
        wire.wait();
        assert_eq!(fs::read_dir(desk.0.path()).unwrap().count(), 1, "{command}");
    }
}

#[test]
fn init_on_a_full_disk_leaves_no_part_of_a_file() {
    let desk = Desk::with("");
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"ulimit -f 0; exec "$0" init"#, env!("CARGO_BIN_EXE_conform")]).current_dir(desk.0.path());
    Ran::from(limited.output().unwrap()).exits(2).says("can't write conform.toml");
    assert!(!desk.at("conform.toml").exists());
}
