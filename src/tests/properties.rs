//! Seeded properties, over the real captures' records in any order.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::capture::{Capture, Header, ReadError, Record, Side, Writer};
use crate::check::config::Config;
use crate::check::replay::Replay;
use crate::check::rules::{self, Blame};
use crate::check::session::{Depth, Session};

/// The lines of each capture that is not huge.
pub static CAPTURES: LazyLock<Vec<Vec<String>>> = LazyLock::new(|| {
    let (captures, _) = crate::capture::find(&[concat!(env!("CARGO_MANIFEST_DIR"), "/captures").into()]);
    let lines = |capture: &Capture| {
        let text = std::fs::read_to_string(capture.path()).unwrap();
        text.lines().map(|line| format!("{line}\n")).collect()
    };
    captures.iter().filter(|capture| capture.size() < 200_000).map(lines).collect()
});

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

/// A real capture with some lines lost, moved, repeated or taken from another.
fn disordered() -> impl Strategy<Value = Vec<String>> {
    let changes = prop::collection::vec((0..4, any::<[Index; 3]>()), 0..12);
    (select(&CAPTURES[..]), changes).prop_map(|(mut lines, changes)| {
        lines.retain(|line| line.len() < 10_000);
        for (change, [from, to, other]) in changes {
            let line = match change {
                0 | 1 if lines.len() > 2 => lines.remove(from.index(lines.len())),
                2 => from.get(&lines).clone(),
                _ => from.get(other.get::<Vec<String>>(&CAPTURES)).clone(),
            };
            if change > 0 {
                lines.insert(to.index(lines.len() + 1), line);
            }
        }
        lines
    })
}

/// What conform's own session is blamed for. The session and the rules are written apart, so each checks the other.
fn false_alarms(capture: &Capture) -> Vec<String> {
    let config = Config::default();
    let checked =
        Replay::new(&config).check(capture, Some(&mut Session::new(Depth::Details))).expect("a readable capture");
    let about_view = |rule| rules::named(rule).unwrap().is_about_client();
    let alarms = checked.findings.iter().filter(|finding| finding.blame == Blame::Client && about_view(finding.rule));
    alarms.map(|finding| format!("line {}: {}: {}", finding.place.line, finding.message, finding.label)).collect()
}

#[test]
#[should_panic(expected = "a readable capture")]
fn an_unreadable_capture_is_not_taken_for_a_clean_one() {
    false_alarms(&Capture::in_memory("a", *b"no capture\n"));
}

#[test]
fn the_session_passes_every_probe() {
    assert!(CAPTURES.len() > 100);
    for lines in &*CAPTURES {
        assert_eq!(false_alarms(&Capture::in_memory("a", lines.concat().into_bytes())), [""; 0], "{}", lines[0]);
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn the_session_is_never_blamed_for_the_wire(lines in disordered()) {
        // Headers alone are an empty capture, which is refused.
        prop_assume!(lines.iter().any(|line| !line.starts_with("{\"conform\"")));
        let mut alarms = false_alarms(&Capture::in_memory("a", lines.concat().into_bytes()));
        // The session notes a `result` that is parted from its answer. `replay` does not hold that against it.
        alarms.retain(|alarm| !alarm.contains("as a note"));
        prop_assert_eq!(alarms, [""; 0]);
    }

    #[test]
    fn nothing_panics_and_every_finding_has_its_line(
        lines in disordered(),
        damage in prop::collection::vec((any::<Index>(), select(&b"{}[]\",:\\\n\r09-u\xff\xe3\x1b"[..])), 0..40),
        is_array in any::<bool>(),
    ) {
        let mut bytes = if is_array { format!("[\n{}]", lines.join(",")) } else { lines.concat() }.into_bytes();
        for (at, byte) in damage {
            *at.get_mut(&mut bytes) = byte;
        }
        super::oracles::reader(&bytes);
    }

    #[test]
    fn reading_gives_back_every_byte_that_was_written(
        lines in prop::collection::vec((select(&[Side::Client, Side::Cli, Side::Stderr][..]), any_line(), any::<bool>()), 1..8),
    ) {
        let mut writer = Writer::new(Vec::new());
        writer.header(&Header::default()).unwrap();
        for (side, bytes, newline) in &lines {
            writer.line(0, *side, &[&bytes[..], if *newline { &b"\n"[..] } else { b"" }].concat()).unwrap();
        }
        let mut read = Vec::new();
        let done = Capture::in_memory("a", writer.into_inner()).read(|entry| {
            if let Record::Line(line) = &entry.record {
                read.push((line.side, line.bytes.to_vec(), line.newline));
            }
            Ok::<_, ReadError>(())
        });
        prop_assert!(done.is_ok());
        prop_assert_eq!(read, lines);
    }
}

/// Any bytes, and any mix of the pieces that are hard to keep.
fn any_line() -> impl Strategy<Value = Vec<u8>> {
    let pieces = ["{", "}", "{\"a\":", "\"", "\\ud83d", "\\", " ", "\r", "\u{feff}", "\u{2028}", "1e999", "é", "{}"];
    let deep = format!("{{\"a\":{}{}}}", "[".repeat(300), "]".repeat(300));
    prop_oneof![
        4 => prop::collection::vec(any::<u8>().prop_filter("one line", |byte| *byte != b'\n'), 0..40),
        4 => prop::collection::vec(select(pieces.to_vec()), 0..6).prop_map(|pieces| pieces.concat().into_bytes()),
        4 => prop::collection::vec(select(pieces.to_vec()), 0..4).prop_map(|it| format!("{{\"a\": \"{}\"}}", it.concat()).into_bytes()),
        1 => Just(deep.into_bytes()),
    ]
}
