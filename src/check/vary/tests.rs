//! Every variant must be legal before any filter, or the filter would hide a wrong variation.

use std::collections::BTreeSet;
use std::path::Path;

use super::generator::Generator;
use super::line::{Line, OwnedRecord};
use super::variant::Edit;
use super::{CATALOGUE, Pace, Target, Variant, Vary};
use crate::capture::{self, Capture, Remark};
use crate::check::config::Config;
use crate::check::replay::{Checked, Failure, FailureKind, Replay};
use crate::protocol::kinds;

fn recordings() -> impl Iterator<Item = (String, Variant)> {
    let (captures, _) = capture::find(&[concat!(env!("CARGO_MANIFEST_DIR"), "/captures").into()]);
    assert!(captures.len() > 60);
    captures.into_iter().map(|capture| (capture.name(), Variant::read(&capture).unwrap().0))
}

fn faults(session: &Variant) -> Vec<String> {
    let checked = Replay::new(&Config::default()).check_wire(&session.capture(), |_| {}).unwrap();
    checked.findings.iter().map(|finding| format!("{}: {}", finding.rule, finding.message)).collect()
}

/// `VARY_SEEDS=100` tries more.
#[test]
fn every_variant_differs_and_passes_the_wire_rules_and_the_session() {
    let seeds = std::env::var("VARY_SEEDS").map_or(1, |seeds| seeds.parse().unwrap());
    let mut illegal = Vec::new();
    for seed in 0..seeds {
        let mut generator = Generator::new(seed, false);
        for (name, session) in recordings() {
            let (old, base) = (faults(&session), generator.base(session));
            for round in 0..12 {
                // A variation may fit only this recording.
                if round >= 4 && !generator.fits_unused(&base) {
                    break;
                }
                let (mut picks, variant) = generator.proposal(&base);
                assert!(picks.is_empty() || variant.bytes() != base.session.bytes(), "{name}");
                let new = |variant: &Variant| faults(variant).into_iter().find(|fault| !old.contains(fault));
                let Some(fault) = new(&variant) else {
                    generator.count(&picks);
                    continue;
                };
                for pick in picks.clone() {
                    let fewer: Vec<_> = picks.iter().copied().filter(|other| *other != pick).collect();
                    if generator.apply(&base.session, &fewer).is_some_and(|it| new(&it).as_ref() == Some(&fault)) {
                        picks = fewer;
                    }
                }
                generator.count(&picks);
                let when: Vec<_> = picks.iter().map(|pick| &generator.case(*pick).when).collect();
                illegal.push(format!("seed {seed}, {name}: {when:?}: {fault}"));
            }
        }
        assert_eq!(generator.unused(), [""; 0]);
    }
    assert!(illegal.is_empty(), "{}", illegal.join("\n"));
}

#[test]
fn every_case_fits_a_recording_and_every_known_kind_is_sent() {
    let recordings: Vec<_> = recordings().map(|(_, session)| session).collect();
    let mut sent = BTreeSet::new();
    let mut note_kinds = |session: &Variant| {
        let config = Config::default();
        sent.extend(
            Replay { has_coverage: true, ..Replay::new(&config) }.check_wire(&session.capture(), |_| {}).unwrap().kinds,
        );
    };
    recordings.iter().for_each(&mut note_kinds);
    let (mut unfit, mut subjects) = (Vec::new(), BTreeSet::new());
    for case in CATALOGUE.iter().flat_map(|variation| (variation.cases)()) {
        let edited =
            |session: &Variant| Some(session.edited((0..session.len()).find_map(|at| (case.edit)(session, at))?));
        match recordings.iter().rev().find_map(edited) {
            Some(variant) if subjects.insert(case.subject) => note_kinds(&variant),
            Some(_) => {}
            None => unfit.push(case.when),
        }
    }
    // The project's captures are already so. Other people's are not.
    let already = [
        "a prompt is a list of one text block",
        "`result` has no `user_message_uuid`",
        "`assistant` has no `request_id`",
        "`assistant` has no `message.content.0.caller`",
        "`system/init` has no `betas`",
        "`control_request/can_use_tool` has no `request.decision_reason`",
    ];
    unfit.retain(|when| !already.contains(&&**when));
    assert_eq!(unfit, [""; 0]);
    // The first three stand inside a tool's result, the next two inside a compaction, and the CLI keeps the rest.
    let elsewhere = [
        "block/image",
        "block/document",
        "block/search_result",
        "block/tool_addition",
        "block/tool_removal",
        "stream_event/error",
        "stream_event/ping",
    ];
    let unsent =
        kinds::all().map(|(kind, _)| kind).filter(|kind| !sent.contains(kind) && !elsewhere.contains(&&**kind));
    assert_eq!(unsent.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_seed_gives_the_same_variants_and_another_gives_others() {
    let (_, session) = recordings().find(|(name, _)| name == "permission-allow").unwrap();
    let variants = |seed| {
        let mut generator = Generator::new(seed, false);
        let mut base = generator.base(session.clone());
        [(); 3].map(|()| generator.next(&mut base).unwrap().1.bytes())
    };
    assert!(variants(1) == variants(1) && variants(1) != variants(2));
}

#[test]
fn remarks_stay_with_their_prompts_and_the_clients_own_turn_is_not_varied() {
    let (_, session) = recordings().find(|(name, _)| name == "compact-manual").unwrap();
    let prompts = |session: &Variant| Vec::from_iter((0..session.len()).filter(|at| session[*at].is("client/user")));
    let remark = |remark| Line::record(OwnedRecord::Remark(remark));
    let (first, second) = (prompts(&session)[0], prompts(&session)[1]);
    let marked = Edit::default().insert(first, [remark(Remark::OwnPrompt(true))]).insert(
        second,
        [Remark::Look(1.into()), Remark::Typed(session[second].only_text().unwrap().into())].map(remark),
    );
    let session = Variant::read(&session.edited(marked).capture()).unwrap().0;
    let own_turn = |session: &Variant| {
        let lines = session.iter().skip_while(|line| line.remark().is_none());
        Vec::from_iter(lines.take_while(|line| !line.is("result")).map(|line| line.to_string()))
    };
    let mut generator = Generator::new(0, false);
    let mut base = generator.base(session.clone());
    for _ in 0..30 {
        let variant = generator.next(&mut base).unwrap().1;
        assert_eq!(own_turn(&variant), own_turn(&session));
        let typed = Remark::Typed(variant[prompts(&variant)[1]].only_text().unwrap().into());
        assert_eq!(Vec::from_iter(variant.iter().filter_map(Line::remark)), [&Remark::OwnPrompt(true), &typed]);
    }
    let rest = session.only(|at| at != prompts(&session)[1]);
    assert_eq!(Vec::from_iter(rest.iter().filter_map(Line::remark)), [&Remark::OwnPrompt(true)]);
}

/// A live client that crashes on any of these words.
struct Crashing {
    words: &'static [&'static str],
    at_once: usize,
    shrinking_runs: Option<usize>,
    hurried_runs: usize,
}

impl Target for Crashing {
    fn check(&mut self, session: &Capture, pace: Pace) -> Result<Checked, String> {
        self.hurried_runs += usize::from(pace == Pace::Hurried);
        let text = String::from_utf8(session.content().unwrap()).unwrap();
        let mut checked = Checked { lines: 1, ..Replay::new(&Config::default()).unjudged(session) };
        let crash = |word: &&str| Failure { kind: FailureKind::Client, message: (*word).into() };
        checked.failures = Vec::from_iter(self.words.iter().find(|word| text.contains(**word)).map(crash));
        Ok(checked)
    }

    fn at_once(&self) -> usize {
        self.at_once
    }

    fn shrinking_runs(&self) -> Option<usize> {
        self.shrinking_runs
    }

    fn command(&self, _: &Path) -> String {
        String::new()
    }
}

/// What was tried, and each failure's file and cause.
fn varied(target: &mut Crashing) -> (String, Vec<(String, String)>) {
    let (folder, config) = (tempfile::tempdir().unwrap(), Config::default());
    let path = |name| format!("{}/captures/{name}.jsonl", env!("CARGO_MANIFEST_DIR"));
    let captures = ["text", "permission-allow"].map(|name| Capture::at(path(name).as_ref()));
    let mut outcome = Replay::new(&config).run(&captures, None);
    Vary { count: Some(4), only: None, seed: 0, folder: folder.path().into() }.run(
        &config,
        &mut outcome,
        target,
        &|_| {},
    );
    let failure = |checked: &Checked| Some((checked.capture.name(), checked.cause.as_ref()?.when.clone()));
    (format!("{:?}", outcome.tried), outcome.captures.iter().filter_map(failure).collect())
}

#[test]
fn a_run_is_the_same_however_many_variants_are_checked_at_once() {
    let words = &["hook_started", "future_field", "-heartbeat-"];
    let [alone, together] =
        [1, 3].map(|at_once| varied(&mut Crashing { words, at_once, shrinking_runs: Some(30), hurried_runs: 0 }));
    assert!(alone.1.len() >= 3, "{alone:?}");
    assert_eq!(alone, together);
}

#[test]
fn one_budget_covers_all_the_runs_that_shrink_a_failure() {
    let mut target = Crashing { words: &["-heartbeat-"], at_once: 1, shrinking_runs: Some(16), hurried_runs: 0 };
    let (_, failures) = varied(&mut target);
    assert_eq!(Vec::from_iter(failures.iter().map(|it| &it.1)), ["a running tool sends `tool_progress` heartbeats"]);
    assert!(target.hurried_runs <= 16, "{}", target.hurried_runs);
}

#[test]
fn a_long_answer_is_damaged_by_a_reader_that_decodes_or_trims_each_chunk_alone() {
    let (_, session) = recordings().find(|(name, _)| name == "text").unwrap();
    let cases = (CATALOGUE.iter().find(|it| it.name == "long-line").unwrap().cases)();
    let variant = session.edited((0..session.len()).find_map(|at| (cases[0].edit)(&session, at)).unwrap());
    assert_eq!(faults(&variant), [""; 0]);
    let text = variant.iter().find(|line| line.is("assistant")).unwrap().only_text().unwrap();
    for first in 1..20 {
        let (start, rest) = text.as_bytes().split_at(1000 + first);
        let chunks = || [start].into_iter().chain(rest.chunks(64 << 10));
        assert!(chunks().map(String::from_utf8_lossy).collect::<String>().contains('\u{fffd}'));
        let trimmed = String::from_utf8(chunks().flat_map(<[u8]>::trim_ascii).copied().collect()).unwrap();
        assert!(trimmed.split_whitespace().count() < text.split_whitespace().count());
    }
}

#[test]
fn with_no_count_each_variation_that_fits_is_tried_in_few_variants() {
    let (folder, config) = (tempfile::tempdir().unwrap(), Config::default());
    let path = |name| format!("{}/captures/{name}.jsonl", env!("CARGO_MANIFEST_DIR"));
    let captures = ["permission-parallel", "text", "subagent-background"].map(|name| Capture::at(path(name).as_ref()));
    let [once, often] = [None, Some(10)].map(|count| {
        let mut outcome = Replay::new(&config).run(&captures, None);
        let mut target = Crashing { words: &[], at_once: 1, shrinking_runs: None, hurried_runs: 0 };
        Vary { count, only: None, seed: 0, folder: folder.path().into() }.run(
            &config,
            &mut outcome,
            &mut target,
            &|_| {},
        );
        outcome.tried.unwrap()
    });
    assert!(once.unused.iter().all(|name| often.unused.contains(name)), "{once:?} {often:?}");
    assert!((4..=15).contains(&once.variants), "{once:?}");
}
