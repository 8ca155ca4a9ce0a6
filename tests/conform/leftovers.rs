//! However conform ends, it leaves no process and no temporary file.

use std::fs;
use std::process::Stdio;

use crate::desk::{Desk, capture};
use crate::fakes::Bench;
use crate::support::{conform, eventually};
use crate::wire::Wire;

#[track_caller]
fn assert_cleans_up(args: &str, signal: &str) -> Bench {
    let bench = Bench::new();
    let hang = bench.hang_with_children();
    // The gate first tries a session with no prompt.
    bench.fake_cli(move |cli| cli.read().iter().for_each(|_| hang(cli)));
    bench.fake("npm", bench.hang_with_children()).fake("hang", bench.hang_with_children());
    fs::create_dir(bench.path("scenarios")).unwrap();
    bench.write("scenarios/mine.yaml", "description: It hangs.\nsteps: [prompt: Hi., wait: result]\ntimeout: 600");
    bench.write("conform.toml", "").write("in.jsonl", &capture("text"));
    #[cfg(unix)]
    bench.program("bare-client", r#"printf '{}\n{}\n' | env -i "$CONFORM_CLI" -p --output-format stream-json"#);
    bench.signal(bench.conform(args).stdin(Stdio::null()).spawn().unwrap(), signal);
    bench.assert_nothing_is_left();
    bench
}

#[test]
fn a_closed_terminal_or_sigkill_leaves_nothing() {
    for signal in ["KILL"].into_iter().chain(cfg!(unix).then_some("HUP")) {
        let is_empty =
            |bench: Bench, folder| eventually(folder, || !bench.path(folder).exists() || bench.list(folder).is_empty());
        is_empty(assert_cleans_up("record mine --cli fake-cli --out out", signal), "out");
        is_empty(assert_cleans_up("gate mine --cli fake-cli --update", signal), ".conform/2.1.300");
        let bench = assert_cleans_up("record mine --cli npm:2.1.300 --out out", signal);
        eventually("the install to go", || bench.list("cache/cli") == ["2.1.300.lock"]);
        assert_cleans_up("api text -- hang", signal);
        assert_cleans_up("replay in.jsonl --timeout 600 --client hang", signal);
        assert_cleans_up("test mine --cli fake-cli --timeout 600 --driver hang", signal);
        #[cfg(unix)]
        assert_cleans_up("test mine --cli fake-cli --timeout 600 --run bare-client", signal);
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
#[cfg(unix)]
fn init_on_a_full_disk_leaves_no_part_of_a_file() {
    let desk = Desk::with("");
    let mut limited = std::process::Command::new("sh");
    limited.args(["-c", r#"ulimit -f 0; exec "$0" init"#, env!("CARGO_BIN_EXE_conform")]).current_dir(desk.0.path());
    crate::support::Ran::from(limited.output().unwrap()).exits(2).says("can't write conform.toml");
    assert!(!desk.at("conform.toml").exists());
}
