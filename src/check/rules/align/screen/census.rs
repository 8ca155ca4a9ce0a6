//! Where each text of the wire stands on a screen. Blocks with the same letters are twins, which can't be told apart.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;
use serde_json::Value;

use crate::check::rules::align::Expectation;
use crate::check::rules::align::letters::{Letters, TELLING, Wanted};
use crate::check::rules::ledger::{Class, ExpectedBlock, Need};
use crate::protocol;

/// Only so many of the latest blocks are searched for, which keeps a look linear. Earlier looks judged the others.
const RECENT_BLOCKS: usize = 200;

/// The end of each copy and the number of its twins, by its start.
type Covered = BTreeMap<usize, (usize, usize)>;

struct Twins {
    wanted: Wanted,
    /// The indexes of those that a screen may show.
    members: Vec<usize>,
    /// Without those that are part of a longer text.
    copies: Vec<Range<usize>>,
}

pub struct Census<'a> {
    /// The expected blocks, and then the final answers.
    pub blocks: Vec<&'a ExpectedBlock>,
    /// The first that is searched for.
    pub first: usize,
    twins: Vec<Twins>,
    twins_of: Vec<usize>,
    covered: Covered,
    /// What else a screen may quote: errors, and tools' inputs and results.
    asides: String,
    first_found_text: usize,
}

impl<'a> Census<'a> {
    pub fn new(expectation: &Expectation<'a>, answers: &'a [ExpectedBlock], letters: &Letters) -> Self {
        let blocks: Vec<_> = expectation.blocks.iter().copied().chain(answers).collect();
        let (first, mut numbers) = (expectation.blocks.len().saturating_sub(RECENT_BLOCKS), FxHashMap::default());
        let mut number = |block: &&ExpectedBlock| {
            let next = numbers.len();
            *numbers.entry(Wanted::new(if block.class == Class::Tool { "" } else { &block.text })).or_insert(next)
        };
        let twins_of: Vec<_> = blocks.iter().map(&mut number).collect();
        let mut numbered = Vec::from_iter(numbers);
        numbered.sort_by_key(|(_, number)| *number);
        let twins = numbered.into_iter().map(|(wanted, _)| Twins { wanted, members: Vec::new(), copies: Vec::new() });
        let mut twins = Vec::from_iter(twins);
        for (index, block) in blocks.iter().enumerate() {
            let members = &mut twins[twins_of[index]].members;
            let is_retold =
                index >= expectation.blocks.len() && members.iter().any(|it| blocks[*it].class == Class::Text);
            members.extend(
                (!is_retold && (block.need != Need::MustNot || block.class == Class::CliWords)).then_some(index),
            );
        }
        let (mut longest_first, mut covered) = (twins_of[first..].to_vec(), Covered::new());
        longest_first.sort_by_cached_key(|number| (std::cmp::Reverse(twins[*number].wanted.size()), *number));
        longest_first.dedup();
        for number in longest_first {
            let wanted = &twins[number].wanted;
            let longer_at = |at: usize| {
                let (start, (end, longer)) = covered.range(..=at).next_back()?;
                (*end > at).then(|| (*start..*end, &twins[*longer].wanted))
            };
            let is_borrowed = |copy: &Range<usize>| match longer_at(copy.start) {
                // A text that is wrapped has all of another pane between its rows.
                Some((span, longer)) if span.end >= copy.end => copy.len() > wanted.size() || longer.contains(wanted),
                // Words of other texts can add up to it.
                _ => [copy.start, copy.end - 1]
                    .into_iter()
                    .flat_map(longer_at)
                    .any(|(span, longer)| copy.len() > wanted.size() && span.len() == longer.size()),
            };
            let mut copies = letters.copies(wanted);
            // A short text counts only as whole words, unless it goes on from another.
            if wanted.size() < TELLING {
                copies.extend(covered.values().filter_map(|(end, _)| letters.copy_at(*end, wanted)));
                copies.sort_by_key(|copy| copy.start);
                copies.dedup_by_key(|copy| copy.start);
            }
            copies.retain(|copy| !is_borrowed(copy));
            let outer = Vec::from_iter(copies.iter().filter(|copy| !is_within(&covered, copy)));
            covered.extend(outer.into_iter().map(|copy| (copy.start, (copy.end, number))));
            twins[number].copies = copies;
        }
        let calls = blocks[first..].iter().filter_map(|block| block.call.as_ref());
        let details = calls.flat_map(|call| call.input.iter().chain(call.result.iter().flat_map(|it| &it.text)));
        let notices =
            expectation.notices.iter().filter(|notice| !answers.iter().any(|it| it.text.starts_with(*notice)));
        let asides = Vec::from_iter(details.chain(notices).map(String::as_str)).join("\n");
        let mut census = Self { blocks, first, twins, twins_of, covered, asides, first_found_text: 0 };
        let is_found = |index: &usize| {
            let ExpectedBlock { class, need, parent, .. } = census.blocks[*index];
            (*class, *need, parent) == (Class::Text, Need::Must, &None) && !census.copies_for(*index).is_empty()
        };
        census.first_found_text = (first..expectation.blocks.len()).find(is_found).unwrap_or(usize::MAX);
        census
    }

    fn twins(&self, index: usize) -> &Twins {
        &self.twins[self.twins_of[index]]
    }

    pub fn wanted(&self, index: usize) -> &Wanted {
        &self.twins(index).wanted
    }

    pub fn copies(&self, index: usize) -> &[Range<usize>] {
        &self.twins(index).copies
    }

    /// None if there are too few, since the later twins of its kind have theirs first.
    pub fn copies_for(&self, index: usize) -> &[Range<usize>] {
        let (Twins { members, copies, .. }, own) = (self.twins(index), self.blocks[index]);
        let later = members[members.partition_point(|it| *it <= index)..].iter().map(|it| self.blocks[*it]);
        let rivals = later.filter(|it| (it.class, &it.parent, it.need) == (own.class, &own.parent, Need::Must));
        if rivals.count() < copies.len() { copies } else { &[] }
    }

    /// The first that a screen may show of the block's twins and itself.
    pub fn first_twin(&self, index: usize) -> usize {
        self.twins(index).members.first().copied().unwrap_or(index)
    }

    pub fn is_last_twin(&self, index: usize) -> bool {
        self.twins(index).members.last() == Some(&index)
    }

    pub fn is_unique(&self, index: usize) -> bool {
        self.twins(index).members.len() == 1
    }

    /// How many copies the wire accounts for.
    pub fn allowed(&self, index: usize) -> usize {
        let Twins { wanted, members, .. } = self.twins(index);
        // A call's input may stand in its heading, its body and its question.
        members.len() + 3 * Letters::new(&self.asides).copies(wanted).len()
    }

    /// Whether an earlier answer is on the screen, so that this block can't have scrolled away. A prompt does not tell,
    /// since it may be a title too.
    pub fn has_text_before(&self, index: usize) -> bool {
        self.first_found_text < index
    }

    /// Whether this is part of a text of the wire's, and so none of the client's own words.
    pub fn is_covered(&self, span: &Range<usize>) -> bool {
        is_within(&self.covered, span)
    }

    /// Where the screen names a call: by its tool, or by the start of something in its input.
    pub fn mentions(&self, block: &ExpectedBlock, letters: &Letters) -> Vec<Range<usize>> {
        let Some(call) = &block.call else { return Vec::new() };
        let input = call.input.as_deref().and_then(protocol::value).unwrap_or_default();
        let (mut values, mut words) = (vec![&input], vec![&*call.name, call.name.rsplit("__").next().unwrap_or("")]);
        while let Some(value) = values.pop().filter(|_| words.len() < 16) {
            match value {
                Value::String(text) => words.extend([text, text.rsplit(['/', '\\']).next().unwrap_or("")]),
                Value::Array(items) => values.extend(items),
                Value::Object(fields) => values.extend(fields.values()),
                _ => {}
            }
        }
        let wanted = words.into_iter().map(|text| Wanted::plain(text).head(2 * TELLING)).filter(|it| it.size() > 1);
        let is_own = |copy: &Range<usize>| {
            // A subagent's task is both an input and a prompt.
            let start = self.covered.range(..=copy.start).next_back().map(|(start, _)| *start);
            !self.is_covered(copy) || (start == Some(copy.start) && copy.len() >= TELLING)
        };
        wanted.flat_map(|wanted| letters.copies(&wanted)).filter(is_own).collect()
    }
}

fn is_within(covered: &Covered, span: &Range<usize>) -> bool {
    covered.range(..=span.start).next_back().is_some_and(|(_, (end, _))| *end >= span.end)
}
