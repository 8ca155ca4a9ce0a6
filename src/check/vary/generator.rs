//! Chooses the edits of each variant, so that every variation and then every case is used before any is repeated.

use std::collections::{BTreeSet, HashMap};

use fastrand::Rng;

use super::variant::{Edit, Variant};
use super::variations::{CATALOGUE, Case, Family};
use crate::check::config::Config;
use crate::check::replay::Replay;

const VARIATIONS_PER_VARIANT: usize = 6;

/// A variation adds one more of its cases to a variant for each so many that it has.
const CASES_PER_EXTRA: usize = 24;

/// After the client has failed on this many subjects of a variation, the rest would only repeat the news.
const FAILURES_PER_VARIATION: usize = 6;

/// One case of one variation, at one line of the recording.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub variation: usize,
    pub case: usize,
    origin: Option<usize>,
}

/// A recording, and what is known of it.
pub struct Base {
    pub session: Variant,
    /// The faults that it has already, which its variants may keep.
    faults: Faults,
    /// The cases of each variation that fit it somewhere.
    fitting: Vec<Vec<usize>>,
}

type Faults = BTreeSet<(&'static str, String)>;

/// What the rules find with conform's own session, whatever levels the user has given them.
fn faults(session: &Variant) -> Option<Faults> {
    let checked = Replay::new(&Config::default()).check_wire(&session.capture(), |_| {}).ok()?;
    Some(checked.findings.into_iter().map(|finding| (finding.rule, finding.message)).collect())
}

impl Base {
    pub fn allows(&self, variant: &Variant) -> bool {
        faults(variant).is_some_and(|faults| faults.is_subset(&self.faults))
    }
}

struct Usage {
    cases: Vec<Case>,
    uses: Vec<usize>,
    /// The subjects that the client has failed on.
    failed: Vec<String>,
}

pub struct Generator {
    usage: Vec<Usage>,
    rng: Rng,
    /// A live client sends its own lines, so those can't be varied.
    is_live: bool,
}

impl Generator {
    pub fn new(seed: u64, is_live: bool) -> Self {
        let usage = CATALOGUE.iter().map(|variation| {
            let cases = if variation.family == Family::Size && !is_live { Vec::new() } else { (variation.cases)() };
            Usage { uses: vec![0; cases.len()], cases, failed: Vec::new() }
        });
        Self { usage: usage.collect(), rng: Rng::with_seed(seed), is_live }
    }

    pub fn base(&self, session: Variant) -> Base {
        let fitting = |(variation, usage): (usize, &Usage)| {
            let fits = |&case: &usize| {
                (0..session.len()).any(|at| self.edit(&session, Step { variation, case, origin: None }, at).is_some())
            };
            (0..usage.cases.len()).filter(fits).collect()
        };
        let fitting = self.usage.iter().enumerate().map(fitting).collect();
        Base { faults: faults(&session).unwrap_or_default(), fitting, session }
    }

    pub fn case(&self, step: Step) -> &Case {
        &self.usage[step.variation].cases[step.case]
    }

    fn edit(&self, session: &Variant, step: Step, at: usize) -> Option<Edit> {
        (self.case(step).edit)(session, at).filter(|edit| !self.is_live || !edit.concerns_client(session))
    }

    /// Takes the steps in turn. One whose line has gone, or no longer fits, moves to the first line that does.
    pub fn apply(&self, session: &Variant, steps: &[Step]) -> Option<Variant> {
        steps.iter().try_fold(session.clone(), |session, step| {
            let own = session.iter().position(|line| line.origin.is_some() && line.origin == step.origin);
            let edit = own.into_iter().chain(0..session.len()).find_map(|at| self.edit(&session, *step, at))?;
            Some(session.edited(edit))
        })
    }

    /// The steps of a new variant, and the variant, unless no variation fits.
    pub fn next(&mut self, base: &mut Base) -> Option<(Vec<Step>, Variant)> {
        let (mut steps, mut variant) = self.proposal(base);
        // A user's capture can hold what no variation foresaw. Then only the steps that keep it legal stay.
        if !base.allows(&variant) {
            variant = base.session.clone();
            steps.retain(|step| {
                let next = self.apply(&variant, &[*step]).filter(|next| base.allows(next));
                // Otherwise it would stay the least used, and take a place in every variant.
                base.fitting[step.variation].retain(|case| next.is_some() || *case != step.case);
                next.map(|next| variant = next).is_some()
            });
        }
        self.count(&steps);
        (!steps.is_empty()).then_some((steps, variant))
    }

    pub(super) fn count(&mut self, steps: &[Step]) {
        steps.iter().for_each(|step| self.usage[step.variation].uses[step.case] += 1);
    }

    pub(super) fn proposal(&mut self, base: &Base) -> (Vec<Step>, Variant) {
        let (mut steps, mut variant) = (Vec::new(), base.session.clone());
        for (variation, cases) in self.least_used(base) {
            let wanted = steps.len() + 1 + self.usage[variation].cases.len() / CASES_PER_EXTRA;
            for case in cases {
                let mut lines: Vec<_> = (0..variant.len()).filter(|at| variant[*at].origin.is_some()).collect();
                self.rng.shuffle(&mut lines);
                let step = |at: usize| Step { variation, case, origin: variant[at].origin };
                let found = lines.into_iter().find_map(|at| Some((step(at), self.edit(&variant, step(at), at)?)));
                if let Some((step, edit)) = found {
                    steps.push(step);
                    variant = variant.edited(edit);
                }
                if steps.len() == wanted {
                    break;
                }
            }
        }
        (steps, variant)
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
            let is_ending = CATALOGUE[*variation].family == Family::Ending;
            endings += usize::from(is_ending);
            !is_ending || endings == 1
        });
        chosen.truncate(VARIATIONS_PER_VARIANT);
        chosen.sort_by_key(|(variation, _)| (CATALOGUE[*variation].family, *variation));
        chosen
    }

    /// The client fails on this step, so later variants do without it.
    pub fn spare(&mut self, step: Step) {
        let subject = self.case(step).subject.clone();
        self.usage[step.variation].failed.push(subject);
    }

    pub fn is_spared(&self, step: Step) -> bool {
        self.usage[step.variation].is_spared(self.case(step))
    }

    /// The variations that no variant has had.
    pub fn unused(&self) -> Vec<&'static str> {
        let all = CATALOGUE.iter().zip(&self.usage);
        all.filter(|(_, usage)| !usage.cases.is_empty() && !usage.is_used()).map(|(it, _)| it.name).collect()
    }
}

impl Usage {
    fn is_used(&self) -> bool {
        self.uses.iter().any(|uses| *uses > 0)
    }

    fn is_spared(&self, case: &Case) -> bool {
        self.failed.len() >= FAILURES_PER_VARIATION || self.failed.contains(&case.subject)
    }
}
