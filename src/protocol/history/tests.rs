use proptest::prelude::*;

use super::*;
use crate::protocol::kinds;

fn release(patch: u64) -> Version {
    Version::new(2, 1, patch)
}

fn shape(has_field: bool) -> Shape {
    let names = ["result"].into_iter().chain(has_field.then_some("result.x"));
    names.map(|name| (FieldPath::parse(name), Field { types: Types::OBJECT, ..Field::default() })).collect()
}

/// Releases 2.1.1 to 2.1.9, of which some ran a scenario that showed `result.x` or did not.
fn history(runs: &[(u64, &str, bool)]) -> History {
    let mut history = History::default();
    history.releases.extend((1..10).map(|patch| (release(patch), Release::default())));
    for (patch, scenario, has_field) in runs {
        let run =
            ScenarioRun { scenario: (*scenario).into(), has_passed: true, has_run: true, shape: shape(*has_field) };
        history.observe(&release(*patch), &shape(*has_field), vec![run]);
    }
    history
}

fn periods(runs: &[(u64, &str, bool)]) -> Vec<String> {
    let history = history(runs);
    let fact = &history.records(Source::Observed)[&FieldPath::parse("result.x")].presence;
    let told = |it: Period| it.until.map_or(it.since.to_string(), |until| format!("{}, until {until}", it.since));
    history.periods(Source::Observed, fact).into_iter().map(told).collect()
}

#[test]
fn only_neighbours_give_an_exact_release() {
    assert_eq!(periods(&[(4, "a", false), (5, "a", true)]), ["2.1.5"]);
    assert_eq!(periods(&[(5, "a", true)]), ["2.1.5 or before"]);
    assert_eq!(
        periods(&[(9, "a", false), (1, "a", false), (5, "a", true)]),
        ["one of 2.1.2 to 2.1.5, until one of 2.1.6 to 2.1.9"]
    );
    assert_eq!(periods(&[(1, "a", true), (2, "a", false), (3, "a", true)]), ["2.1.1 or before, until 2.1.2", "2.1.3"]);
}

#[test]
fn a_release_that_never_ran_the_scenario_is_not_known_to_lack_what_it_shows() {
    assert_eq!(periods(&[(4, "other", false), (5, "a", true)]), ["2.1.5 or before"]);
    assert_eq!(
        periods(&[(4, "a", true), (5, "other", false), (6, "a", true), (7, "other", false)]),
        ["2.1.4 or before"]
    );
}

proptest! {
    #[test]
    fn the_order_of_recording_does_not_matter(
        order in Just((1..10).collect::<Vec<u64>>()).prop_shuffle(),
        has_field in any::<[bool; 10]>(),
    ) {
        let mut runs: Vec<_> = order.iter().map(|patch| (*patch, "a", has_field[*patch as usize])).collect();
        let shuffled = history(&runs);
        runs.sort();
        prop_assert_eq!(&shuffled, &history(&runs));
        prop_assert_eq!(History::parse(&shuffled.to_string()), Ok(shuffled));
    }
}

#[test]
fn the_built_in_file_is_small_and_as_conform_writes_it() {
    assert!(BUILT_IN.len() < 2_000_000);
    assert!(History::built_in().to_string() == BUILT_IN);
}

#[test]
fn the_catalogue_has_every_kind_that_the_newest_sdk_declares_or_cli_sent() {
    let (history, known) = (History::built_in(), kinds::all().map(|(kind, _)| kind).collect::<Vec<_>>());
    for source in Source::BOTH {
        let newest = history.shape(source, history.recorded(source).next_back().unwrap()).unwrap();
        let paths = newest.keys().filter(|path| path.segments.is_empty() && !path.is_from_client());
        let kinds: Vec<_> = paths.map(|path| &path.kind).filter(|it| !it.starts_with("control_response/")).collect();
        let lacking: Vec<_> = kinds.iter().filter(|kind| !known.contains(kind)).collect();
        assert!(kinds.len() > 20 && lacking.is_empty(), "add a row to kinds.rs for each of {lacking:?}");
    }
}

#[test]
fn the_release_that_a_rule_names_is_one_in_which_the_behaviour_changed() {
    let (history, named) = (History::built_in(), crate::protocol::release::STOPS_INTERRUPTED_STREAMS);
    let mut changes = history.behaviour.iter().filter(|it| it.before < named && named <= it.release);
    assert!(changes.any(|it| it.scenario.starts_with("interrupt-") && it.message.contains("_stop")));
}
