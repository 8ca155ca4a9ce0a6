//! Decides whether a shorter capture still shows what the whole one showed.

use super::ShrinkError;
use super::records::{self, RecordStarts, StoredRecord};
use crate::capture::{Capture, Form};
use crate::check::reducer::Oracle;
use crate::check::replay::{Checked, ReplayError};
use crate::check::rules::{About, Finding};

/// Replays a capture. An error ends the shrinking, while the inner error only fails one try.
pub type Check<'a> = &'a mut dyn FnMut(&Capture) -> Result<Result<Checked, ReplayError>, ReplayError>;

/// A finding of the whole capture.
struct Known {
    finding: Finding,
    /// Where it and its repeats stand, unless there are more than a finding lists.
    records: Option<Vec<usize>>,
}

pub struct SameFinding<'a> {
    capture: &'a Capture,
    check: Check<'a>,
    form: Form,
    known: Vec<Known>,
    wanted: Finding,
    /// A rule about the wire says in its label what exactly was wrong. One about the client quotes the view there,
    /// which changes with every block that goes.
    label_matters: bool,
    /// The record where the wanted finding must stand. While there is one, no other finding may move either.
    pub anchor: Option<usize>,
}

fn is_repeat(a: &Finding, b: &Finding) -> bool {
    (a.rule, a.severity, a.blame, &a.message) == (b.rule, b.severity, b.blame, &b.message)
}

fn records_of(finding: &Finding, lines: &RecordStarts) -> Vec<usize> {
    let all = [finding.place.line].into_iter().chain(finding.repeats.iter().copied());
    all.filter_map(|line| lines.record_at(finding.place.file, line)).collect()
}

impl<'a> SameFinding<'a> {
    /// The finding to keep is the rule's first, of its highest level.
    pub fn new(
        capture: &'a Capture,
        records: &[StoredRecord],
        rule: &About,
        check: Check<'a>,
    ) -> Result<Self, ShrinkError> {
        let (files, lines) = records::written(records, capture.files().len());
        let Checked { form, findings, .. } = check(&capture.with_contents(files))??;
        let of_rule = findings.iter().filter(|finding| finding.rule == rule.name);
        let Some(wanted) = of_rule.min_by_key(|finding| std::cmp::Reverse(finding.severity)).cloned() else {
            let mut broken: Vec<_> = findings.iter().map(|finding| finding.rule).collect();
            broken.sort_unstable();
            broken.dedup();
            return Err(ShrinkError::NotBroken { path: capture.path().into(), rule: rule.name, broken });
        };
        let known = |finding: Finding| {
            let records = Some(records_of(&finding, &lines)).filter(|records| records.len() == finding.count);
            Known { finding, records }
        };
        let (known, anchor) = (findings.into_iter().map(known).collect(), records_of(&wanted, &lines).first().copied());
        Ok(Self { capture, check, form, known, wanted, label_matters: !rule.is_about_client(), anchor })
    }
}

impl Oracle<StoredRecord> for SameFinding<'_> {
    type Error = ShrinkError;

    fn accepts(&mut self, records: &[StoredRecord]) -> Result<bool, ShrinkError> {
        if self.anchor.is_some_and(|anchor| records.iter().all(|record| record.id != anchor)) {
            return Ok(false);
        }
        let (files, lines) = records::written(records, self.capture.files().len());
        let Ok(checked) = (self.check)(&self.capture.with_contents(files))? else { return Ok(false) };
        let is_wanted = |finding: &Finding| {
            is_repeat(finding, &self.wanted)
                && (!self.label_matters || finding.label == self.wanted.label)
                && self.anchor.is_none_or(|anchor| records_of(finding, &lines).contains(&anchor))
        };
        let is_known = |finding: &Finding| {
            self.known.iter().filter(|known| is_repeat(finding, &known.finding)).any(|known| {
                let stays = |old: &Vec<usize>| records_of(finding, &lines).iter().all(|record| old.contains(record));
                finding.count <= known.finding.count
                    && (self.anchor.is_none() || known.records.as_ref().is_none_or(stays))
            })
        };
        Ok(checked.form == self.form && checked.findings.iter().any(is_wanted) && checked.findings.iter().all(is_known))
    }
}
