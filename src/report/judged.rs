//! Says what a run judged, and what it did not, so that nothing is taken for passed that was never tried.

use std::collections::{BTreeMap, BTreeSet};

use crate::check::config::{ClientKind, SEEN_IN_TERMINAL};
use crate::check::exchange::Ability;
use crate::check::replay::Outcome;
use crate::check::rules::{self, Profile, Shows};
use crate::check::skip::Skip;
use crate::text;

pub fn client_notes(outcome: &Outcome) -> Vec<String> {
    let mut notes = outcome
        .client
        .as_ref()
        .filter(|_| outcome.client_kind.is_some())
        .map_or(Vec::new(), |it| overview(outcome, it));
    if outcome.is_full || outcome.client_kind.is_none() || outcome.captures.is_empty() {
        notes.extend(lists(outcome));
    }
    notes.extend(super::vary::notes(outcome));
    notes
}

/// A few lines, however many scenarios there are.
fn overview(outcome: &Outcome, profile: &Profile) -> Vec<String> {
    let played = outcome.captures.iter().filter(|checked| checked.cause.is_none() && checked.lines > 0).count();
    let checked = outcome.rule_checks().filter(|(_, checks)| checks.is_some_and(|checks| checks > 0));
    let (view, wire): (Vec<_>, Vec<_>) =
        checked.partition(|(rule, _)| rules::named(rule).is_ok_and(|about| about.is_about_client()));
    let (played, view) = (text::counted(played, "scenario"), text::counted(view.len(), "rule"));
    let mut notes =
        vec![format!("judged {played}, by {view} about what the client shows and {} about the wire", wire.len())];

    let beyond = beyond_text(outcome);
    notes.extend((!beyond.is_empty()).then(|| format!("visible text can't judge these rules: {}", beyond.join(", "))));

    let mut more = Vec::new();
    let is_missed = |ability| outcome.skipped.iter().any(|it| it.reason == Skip::Ability(ability));
    if outcome.client_kind == Some(ClientKind::Driver) {
        let parts = Profile::complete().shows.into_iter().filter(|part| !profile.shows(*part));
        let has_screen = profile.shows(Shows::Screen);
        let parts = parts
            .filter(|it| !(has_screen && matches!(it, Shows::ThinkingTokens | Shows::ToolDetails | Shows::Images)));
        let parts: Vec<_> = parts.filter_map(|part| Some(serde_json::json!(part).as_str()?.to_owned())).collect();
        more.extend((!parts.is_empty()).then(|| format!("under `shows`: {}", parts.join(", "))));
        let abilities = [
            (Ability::Answer, "answer"),
            (Ability::Interrupt, "interrupt"),
            (Ability::Resume, "resume"),
            (Ability::SetModel, "set-model"),
            (Ability::SetMode, "set-mode"),
            (Ability::Attach, "attach"),
            (Ability::AlwaysAllow, "always-allow"),
        ];
        let abilities: Vec<_> = abilities.into_iter().filter(|(it, _)| is_missed(*it)).map(|(_, name)| name).collect();
        more.extend((!abilities.is_empty()).then(|| format!("under `can`: {}", abilities.join(", "))));
    }
    if outcome.client_kind == Some(ClientKind::Terminal) {
        let missing = Vec::from_iter(SEEN_IN_TERMINAL.iter().filter(|it| !profile.shows(it.0)).map(|it| it.1));
        more.extend((!missing.is_empty()).then(|| format!("under `shows` in [client]: {}", missing.join(", "))));
        let keys = [
            (is_missed(Ability::Interrupt), "stop"),
            (is_missed(Ability::Answer), "allow, deny"),
            (!profile.unchecked_rules.is_empty(), "busy"),
        ];
        let keys = Vec::from_iter(keys.into_iter().filter(|it| it.0).map(|it| it.1));
        more.extend((!keys.is_empty()).then(|| format!("under [client.keys]: {}", keys.join(", "))));
    }
    notes.extend(
        (!more.is_empty())
            .then(|| format!("to have more judged, declare what the client has of these, {}", more.join("; "))),
    );
    notes.extend(
        outcome.is_blind_in_turns.then(|| "the driver gives no view during a turn, so none was judged there".into()),
    );

    let count = |is: fn(&Skip) -> bool| outcome.skipped.iter().filter(|it| is(&it.reason)).count();
    let unchecked = outcome.captures.iter().map(|checked| checked.unchecked.len()).sum();
    let left = [
        (count(|it| matches!(it, Skip::NoPersonCan(_))), "scenario", "that no person can bring about"),
        (
            count(|it| matches!(it, Skip::Ability(_) | Skip::Commands | Skip::Keys(_))),
            "scenario",
            "for what the client can't do",
        ),
        (
            count(|it| {
                !matches!(
                    it,
                    Skip::NoPersonCan(_) | Skip::Ability(_) | Skip::Commands | Skip::Keys(_) | Skip::NoBaseline
                )
            }),
            "scenario",
            "for other flags, hooks or tools",
        ),
        (unchecked, "expectation", "that can't hold for this client"),
    ];
    let left = left
        .into_iter()
        .filter(|it| it.0 > 0)
        .map(|(count, noun, why)| format!("{} {why}", text::counted(count, noun)));
    let (left, advice) = (Vec::from_iter(left), if outcome.is_full { "" } else { "; --full lists them" });
    notes.extend((!left.is_empty()).then(|| format!("left out: {}{advice}", left.join(", "))));
    notes
}

/// The rules that a client with a screen is not held to, whatever it declares.
fn beyond_text(outcome: &Outcome) -> Vec<&'static str> {
    let has_screen = outcome.client.as_ref().is_some_and(|profile| profile.shows(Shows::Screen));
    let needs_blocks = |rule: &&str| has_screen && rules::named(rule).is_ok_and(|about| about.needs_blocks());
    outcome.unchecked_rules().into_iter().filter(needs_blocks).collect()
}

/// A line for each reason.
fn lists(outcome: &Outcome) -> impl Iterator<Item = String> {
    let mut unexercised = outcome.unexercised_rules();
    let is_judged = outcome.client.is_some() && outcome.troubles.is_empty();
    unexercised.retain(|rule| is_judged && rules::named(rule).is_ok_and(|about| about.is_about_client()));
    let unchecked = outcome.captures.iter().flat_map(|checked| &checked.unchecked).map(String::as_str);
    let (mut unshown, mut beyond) = (outcome.unchecked_rules(), beyond_text(outcome));
    unshown.retain(|rule| !beyond.contains(rule));
    // The overview has named them.
    beyond.retain(|_| outcome.client_kind.is_none());
    let unchecked = [
        ("visible text can't judge them", beyond),
        ("the client does not show what they judge", unshown),
        ("no capture gave them anything to judge", unexercised),
        ("they can't hold for this client", BTreeSet::from_iter(unchecked).into_iter().collect()),
    ];
    let unchecked = unchecked.into_iter().filter(|(_, names)| !names.is_empty());
    let mut skipped = BTreeMap::<_, Vec<_>>::new();
    outcome.skipped.iter().for_each(|it| skipped.entry(&it.reason).or_default().push(&*it.scenario));
    let skipped = skipped.into_iter().map(|(reason, names)| format!("skipped, since {reason}: {}", names.join(", ")));
    unchecked.map(|(why, names)| format!("not checked, since {why}: {}", names.join(", "))).chain(skipped)
}
