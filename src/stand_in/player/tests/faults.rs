//! Seeded faults.

use super::*;

fn with_fault(fault: &str, seed: u64, lines: &[&str]) -> Rig {
    let options = Options { faults: vec![fault.parse().unwrap()], seed, ..options() };
    Rig::playing(processes(lines.join("\n")).remove(0), "claude -p", options)
}

#[test]
fn a_split_falls_inside_a_character_and_depends_only_on_the_seed() {
    let line = r#"{"type":"result","result":"é"}"#;
    let pieces = |seed| {
        let mut rig = with_fault("split", seed, &[line]);
        let pieces: Vec<_> = (0..3).map(|_| rig.after(Duration::from_millis(2))).collect();
        assert!(pieces.iter().all(|at_once| at_once.len() < 2));
        pieces.concat()
    };
    for seed in 0..50 {
        assert_eq!(pieces(seed).concat(), line.replace('é', "\u{fffd}\u{fffd}"));
    }
    assert_eq!(pieces(1), pieces(1));
    assert_ne!(pieces(1), pieces(2));
}

#[test]
fn the_other_faults_strike_at_their_line() {
    let lines = [INIT, RESULT];
    assert_eq!(with_fault("die@2", 0, &lines).seen(), [INIT, "signal SIGKILL"]);
    let deaths: HashSet<_> = (0..20).map(|seed| with_fault("die", seed, &lines).seen().len()).collect();
    assert_eq!(deaths, [1, 2].into());

    let mut stalled = with_fault("stall=60@2", 0, &lines);
    assert_eq!(stalled.seen(), [INIT]);
    assert_eq!(stalled.after(Duration::from_secs(59)), NOTHING);
    assert_eq!(stalled.after(Duration::from_secs(1)), [RESULT]);

    let seen = with_fault("unknown@2", 0, &lines).seen();
    assert!(
        seen[1].contains("conform_unknown_")
            && crate::protocol::value(seen[1].as_bytes()).is_some()
            && seen[2] == RESULT
    );
    let seen = with_fault("huge=0.1@2", 0, &lines).seen();
    assert!(seen[1].len() > 100_000 && crate::protocol::value(seen[1].as_bytes()).unwrap()["type"] == "result");

    for mistake in ["", "die=1", "die@x", "huge=0", "huge=1e9", "stall=-1", "stall=nan"] {
        assert!(mistake.parse::<PipeFault>().is_err(), "{mistake}");
    }
}
