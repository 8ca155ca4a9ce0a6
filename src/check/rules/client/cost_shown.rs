use crate::check::rules::prelude::*;

/// A client may round to four decimal places.
const ROUNDING: f64 = 0.000_051;

/// How many ways of adding up earlier totals are kept.
const SUMS_KEPT: usize = 64;

#[derive(Clone, Default)]
pub struct CostShown {
    /// The last `result`, unless it has no total or was reported.
    place: Option<Place>,
    total: f64,
    highest: f64,
    /// What a client may add to the total, for spending from before the total last started again.
    earlier: Vec<f64>,
    is_new_process: bool,
}

impl Rule for CostShown {
    const ABOUT: About = About {
        name: "cost-shown",
        level: Error,
        judges: &[Shows::Cost],
        broken_when: "After a `result`, the view's `cost_usd` is not its `total_cost_usd`.",
        but_not: "Rounding to four places. Adding what was spent before the total started again, as it does after \
            `/clear` and may in a new process.",
        why: "`total_cost_usd` is a running total, so adding up each result's counts the first turn many times.",
        fix: "Show the latest `total_cost_usd`.",
    };

    #[inline]
    fn entry(&mut self, entry: &Entry, _: &Ledger, _: &mut Tally) {
        self.is_new_process |= matches!(entry.record, Record::Start(_));
    }

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, _: &Ledger, _: &mut Tally) {
        let (Side::Cli, Body::Result(_)) = (side, &message.body) else { return };
        self.place = None;
        let Some((total, span)) = message.total_cost() else { return };
        if std::mem::take(&mut self.is_new_process) || total < self.total {
            let sums: Vec<f64> = self.earlier.iter().chain(&[0.0]).map(|earlier| earlier + self.total).collect();
            self.earlier.splice(..0, sums);
            self.earlier.truncate(SUMS_KEPT);
        }
        (self.place, self.total, self.highest) = (Some(Place::new(entry, span)), total, self.highest.max(total));
    }

    fn view(&mut self, moment: &Moment, tally: &mut Tally) {
        let Some(place) = self.place.as_ref().filter(|_| moment.is_after_result) else { return };
        let shown = moment.view.cost_usd;
        let mut allowed = self.earlier.iter().map(|earlier| earlier + self.total).chain([self.total, self.highest]);
        if !tally.passes(allowed.any(|cost| (cost - shown).abs() <= ROUNDING)) {
            let message = if shown > self.total { "the cost shown is too high" } else { "the cost shown is too low" };
            // The CLI's sums have such tails as 0.0024000000000000002.
            let total = (self.total * 1e9).round() / 1e9;
            tally.report(Blame::Client, place.clone(), message).label(key_label("cost_usd", &total, &shown));
            self.place = None;
        }
    }
}
