//! Which line of an old recording stands for which of a new one.

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::data::Data;

/// Lines of the same kinds on both sides: where they start in the new and in the old, and how many they are.
pub type Stretch = [usize; 3];

pub fn stretches(new: &Data, old: &Data) -> Vec<Stretch> {
    let [new, old] = [new, old].map(|data| Vec::from_iter(data.timeline.kinds()));
    let operations = capture_diff_slices(Algorithm::Myers, &old, &new);
    let equal = operations.iter().filter(|operation| operation.tag() == DiffTag::Equal);
    equal.map(|it| [it.new_range().start, it.old_range().start, it.new_range().len()]).collect()
}
