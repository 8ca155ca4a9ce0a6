//! Whether a copy of a text has lost the spaces between its words, as when a client trims each delta.

/// Only so many bytes of each are read, which keeps the work small for a long answer.
const SAMPLE: usize = 2000;

/// A terminal may lose a space where it wraps a row, so a few don't count.
pub fn are_lost(sent: &str, shown: &str) -> bool {
    let [sent, shown] = [sent, shown].map(|text| &text[..text.floor_char_boundary(SAMPLE)]);
    // Markup and scripts that need no spaces are left out.
    let is_plain = |word: &&str| {
        word.starts_with(|c: char| c.is_ascii_alphabetic())
            && word.ends_with(|c: char| c.is_ascii_alphabetic() || ".,".contains(c))
    };
    let words = Vec::from_iter(sent.split(' '));
    let pairs =
        Vec::from_iter(words.array_windows::<2>().filter(|pair| pair.iter().all(is_plain)).map(|pair| pair.concat()));
    let lost = pairs.iter().filter(|glued| shown.contains(*glued) && !sent.contains(*glued)).count();
    lost >= 2 && 10 * lost >= pairs.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_lost_space_may_be_a_wrapped_row_and_more_are_a_fault() {
        let sent = "The ferry left at dawn with nobody at the wheel, and `came` back.";
        assert!(!are_lost(sent, "The ferry left atdawn with\nnobody at the wheel, andcameback"));
        assert!(are_lost(sent, "The ferry left atdawn with nobody atthe wheel, and came back"));
        assert!(are_lost(sent, &sent.replace(' ', "")));
    }
}
