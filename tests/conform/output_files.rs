//! What `-o` promises, for each command that makes a copy of a capture.

use std::fs;

use crate::desk::{Desk, capture};

const COMMANDS: [&str; 2] = ["scrub", "shrink --rule start-failed"];

#[test]
fn an_input_is_never_overwritten_under_any_name() {
    let desk = Desk::with(capture("unknown-flag"));
    fs::hard_link(desk.at("in.jsonl"), desk.at("hard.jsonl")).unwrap();
    let mut names = vec!["in.jsonl", "./in.jsonl", "hard.jsonl"];
    #[cfg(unix)]
    std::os::unix::fs::symlink("in.jsonl", desk.at("soft.jsonl")).unwrap();
    names.extend(cfg!(unix).then_some("soft.jsonl"));
    for command in COMMANDS {
        for name in &names {
            desk.run(&format!("{command} in.jsonl -o {name}")).exits(2).says("this is the input");
        }
        desk.run(&format!("{command} in.jsonl -o .")).exits(2).says("not a plain file");
        let lost = desk.run(&format!("{command} in.jsonl -o no/out.jsonl")).exits(2).stderr;
        assert!(lost.ends_with("its folder does not exist; create that first\n"), "{lost}");
    }
    assert_eq!(desk.text("in.jsonl"), capture("unknown-flag"));
}

#[test]
fn a_failed_run_leaves_the_old_output_and_nothing_else() {
    let desk = Desk::with("no capture");
    desk.put("out.jsonl", "old");
    for command in COMMANDS {
        desk.run(&format!("{command} in.jsonl -o out.jsonl")).exits(2).says("not a capture");
        assert_eq!((desk.text("out.jsonl"), fs::read_dir(desk.0.path()).unwrap().count()), ("old".into(), 2));
    }
}

#[test]
#[cfg(unix)]
fn the_copy_of_a_private_input_is_private_even_over_a_public_file() {
    use std::os::unix::fs::PermissionsExt;
    let desk = Desk::with(capture("unknown-flag"));
    desk.put("out.jsonl", "old");
    for command in COMMANDS {
        for (name, mode) in [("in.jsonl", 0o600), ("out.jsonl", 0o644)] {
            fs::set_permissions(desk.at(name), fs::Permissions::from_mode(mode)).unwrap();
        }
        desk.run(&format!("{command} in.jsonl -o out.jsonl")).exits(0);
        assert_eq!(fs::metadata(desk.at("out.jsonl")).unwrap().permissions().mode() & 0o777, 0o600);
    }
}
