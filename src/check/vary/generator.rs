//! Chooses the edits of each variant, so that every variation and then every case is used before any is repeated.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use fastrand::Rng;

use super::variant::{Edit, Variant};
use super::variations::{CATALOGUE, Case, Layer};
use crate::check::config::Config;
use crate::check::replay::Replay;

const VARIATIONS_PER_VARIANT: usize = 6;

/// A variation adds one more of its cases to a variant for each so many that it has.
const CASES_PER_EXTRA: usize = 24;

/// After the client has failed on this many subjects of a variation, the rest would only repeat the news.
const FAILURES_PER_VARIATION: usize = 6;

/// One case of one variation, at one line of the recording.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pick {
    pub variation: usize,
    pub case: usize,
    origin: Option<usize>,
}

/// A recording, and what is known of it.
#[derive(Clone)]
pub struct Base {
    pub session: Variant,
    /// The findings that it has already, which its variants may keep.
    findings: WireFindings,
    /// The cases of each variation that fit it somewhere.
    fitting: Vec<Vec<usize>>,
}

type WireFindings = BTreeSet<(&'static str, String)>;

/// What the rules find with conform's own session, whatever levels the user has given them.
fn wire_findings(session: &Variant) -> Option<WireFindings> {
    let checked = Replay::new(&Config::default()).check_wire(&session.capture(), |_| {}).ok()?;
    Some(checked.findings.into_iter().map(|finding| (finding.rule, finding.message)).collect())
}

impl Base {
    pub fn allows(&self, variant: &Variant) -> bool {
        wire_findings(variant).is_some_and(|findings| findings.is_subset(&self.findings))
    }
}

#[derive(Clone)]
struct CaseUse {
    cases: Rc<[Case]>,
    uses: Vec<usize>,
    /// The subjects that the client has failed on.
    failed: Vec<String>,
}

#[derive(Clone)]
pub struct Generator {
    usage: Vec<CaseUse>,
    rng: Rng,
    /// A live client sends its own lines, so those can't be varied.
    is_live: bool,
}

impl Generator {
    pub fn new(seed: u64, is_live: bool) -> Self {
        let usage = CATALOGUE.iter().map(|variation| {
            let cases = if variation.layer == Layer::Size && !is_live { Vec::new() } else { (variation.cases)() };
            CaseUse { uses: vec![0; cases.len()], cases: cases.into(), failed: Vec::new() }
        });
        Self { usage: usage.collect(), rng: Rng::with_seed(seed), is_live }
    }

    /// With a name, leaves out every other variation.
    pub fn with_only(mut self, name: Option<&str>) -> Self {
        let others = CATALOGUE.iter().zip(&mut self.usage).filter(|(it, _)| name.is_some_and(|name| name != it.name));
        others.for_each(|(_, usage)| usage.cases = Rc::new([]));
        self
    }

    pub fn base(&self, session: Variant) -> Base {
        let fitting = |(variation, usage): (usize, &CaseUse)| {
            let fits = |&case: &usize| {
                (0..session.len()).any(|at| self.edit(&session, Pick { variation, case, origin: None }, at).is_some())
            };
            (0..usage.cases.len()).filter(fits).collect()
        };
        let fitting = self.usage.iter().enumerate().map(fitting).collect();
        Base { findings: wire_findings(&session).unwrap_or_default(), fitting, session }
    }

    pub fn case(&self, pick: Pick) -> &Case {
        &self.usage[pick.variation].cases[pick.case]
    }

    fn edit(&self, session: &Variant, pick: Pick, at: usize) -> Option<Edit> {
        let edit = (self.case(pick).edit)(session, at).filter(|edit| !edit.concerns_own_turn(session));
        edit.filter(|edit| !self.is_live || !edit.concerns_client(session))
    }

    /// Takes the picks in turn. One whose line has gone, or no longer fits, moves to the first line that does.
    pub fn apply(&self, session: &Variant, picks: &[Pick]) -> Option<Variant> {
        picks.iter().try_fold(session.clone(), |session, pick| {
            let own = session.iter().position(|line| line.origin.is_some() && line.origin == pick.origin);
            let edit = own.into_iter().chain(0..session.len()).find_map(|at| self.edit(&session, *pick, at))?;
            Some(session.edited(edit))
        })
    }

    /// The picks of a new variant, and the variant, unless no variation fits.
    pub fn next(&mut self, base: &mut Base) -> Option<(Vec<Pick>, Variant)> {
        let (mut picks, mut variant) = self.proposal(base);
        // A user's capture can hold what no variation foresaw. Then only the picks that keep it legal stay.
        if !base.allows(&variant) {
            variant = base.session.clone();
            picks.retain(|pick| {
                let next = self.apply(&variant, &[*pick]).filter(|next| base.allows(next));
                // Otherwise it would stay the least used, and take a place in every variant.
                base.fitting[pick.variation].retain(|case| next.is_some() || *case != pick.case);
                next.map(|next| variant = next).is_some()
            });
        }
        self.count(&picks);
        (!picks.is_empty()).then_some((picks, variant))
    }

    pub(super) fn count(&mut self, picks: &[Pick]) {
        picks.iter().for_each(|pick| self.usage[pick.variation].uses[pick.case] += 1);
    }

    pub(super) fn proposal(&mut self, base: &Base) -> (Vec<Pick>, Variant) {
        let (mut picks, mut variant) = (Vec::new(), base.session.clone());
        for (variation, cases) in self.least_used(base) {
            let wanted = picks.len() + 1 + self.usage[variation].cases.len() / CASES_PER_EXTRA;
            for case in cases {
                let mut lines: Vec<_> = (0..variant.len()).filter(|at| variant[*at].origin.is_some()).collect();
                self.rng.shuffle(&mut lines);
                let pick = |at: usize| Pick { variation, case, origin: variant[at].origin };
                let found = lines.into_iter().find_map(|at| Some((pick(at), self.edit(&variant, pick(at), at)?)));
                if let Some((pick, edit)) = found {
                    picks.push(pick);
                    variant = variant.edited(edit);
                }
                if picks.len() == wanted {
                    break;
                }
            }
        }
        (picks, variant)
    }

    /// The variations for a variant in the order to apply them, each with its cases in the order to try them.
    fn least_used(&mut self, base: &Base) -> Vec<(usize, Vec<usize>)> {
        let mut chosen = Vec::new();
        for (variation, usage) in self.usage.iter().enumerate() {
            let is_open = |case: &usize| !usage.is_spared(&usage.cases[*case]);
            let mut cases: Vec<_> = base.fitting[variation].iter().copied().filter(is_open).collect();
            self.rng.shuffle(&mut cases);
            cases.sort_by_key(|case| usage.uses[*case]);
            // Each subject comes once before any comes again in another phase.
            let mut turns = HashMap::<&str, usize>::new();
            for (case, uses) in usage.cases.iter().zip(&usage.uses) {
                *turns.entry(&case.subject).or_default() += uses;
            }
            let mut turn =
                |case: usize| *turns.entry(&usage.cases[case].subject).and_modify(|it| *it += 1).or_default();
            let mut ranked: Vec<_> = cases.into_iter().map(|case| (usage.uses[case], turn(case), case)).collect();
            ranked.sort_by_key(|(uses, turn, _)| (*uses, *turn));
            let cases: Vec<_> = ranked.into_iter().map(|(.., case)| case).collect();
            chosen.extend((!cases.is_empty()).then_some((variation, cases)));
        }
        self.rng.shuffle(&mut chosen);
        chosen.sort_by_key(|(variation, cases)| {
            (self.usage[*variation].is_used(), self.usage[*variation].uses[cases[0]])
        });
        // A turn has one ending.
        let mut endings = 0;
        chosen.retain(|(variation, _)| {
            let is_ending = CATALOGUE[*variation].layer == Layer::Ending;
            endings += usize::from(is_ending);
            !is_ending || endings == 1
        });
        chosen.truncate(VARIATIONS_PER_VARIANT);
        chosen.sort_by_key(|(variation, _)| (CATALOGUE[*variation].layer, *variation));
        chosen
    }

    /// The client fails on this pick, so later variants do without it.
    pub fn spare(&mut self, pick: Pick) {
        let subject = self.case(pick).subject.clone();
        self.usage[pick.variation].failed.push(subject);
    }

    pub fn is_spared(&self, pick: Pick) -> bool {
        self.usage[pick.variation].is_spared(self.case(pick))
    }

    pub fn fits_unused(&self, base: &Base) -> bool {
        self.usage.iter().zip(&base.fitting).any(|(usage, cases)| !usage.is_used() && !cases.is_empty())
    }

    /// The variations that no variant has had.
    pub fn unused(&self) -> Vec<&'static str> {
        let all = CATALOGUE.iter().zip(&self.usage);
        all.filter(|(_, usage)| !usage.cases.is_empty() && !usage.is_used()).map(|(it, _)| it.name).collect()
    }
}

impl CaseUse {
    fn is_used(&self) -> bool {
        self.uses.iter().any(|uses| *uses > 0)
    }

    fn is_spared(&self, case: &Case) -> bool {
        self.failed.len() >= FAILURES_PER_VARIATION || self.failed.contains(&case.subject)
    }
}
