//! conform's own JSON scanners against serde_json, on sound texts and on texts with a few edits.

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::oracles;
use super::properties::seeded;

/// What stands between the quotes of a string, often longer than the eight bytes that the parser takes at a time.
fn spelling() -> impl Strategy<Value = String> {
    let pieces =
        r#"a type content index é 港 😀 { } [ ] , : \" \\ \/ \n \r \t \b \f \u0000 \u00e9 \uD83D\ude00 abcdefg"#;
    prop::collection::vec(select(Vec::from_iter(pieces.split(' '))), 0..8).prop_map(|pieces| pieces.concat())
}

fn joined(item: impl Strategy<Value = String>, open: char, close: char) -> impl Strategy<Value = String> {
    (prop::collection::vec(item, 0..4), select(&["", "", " ", "\n  ", "\r\n\t"][..]))
        .prop_map(move |(items, space)| format!("{open}{space}{}{space}{close}", items.join(&format!(",{space}"))))
}

fn object(value: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    joined((spelling(), value).prop_map(|(key, value)| format!("\"{key}\":{value}")), '{', '}')
}

fn value() -> impl Strategy<Value = String> {
    let words = "null true false 0 10 -7 1.5 2E+3 999999999999999999 18446744073709551615 18446744073709551616";
    let word = select(Vec::from_iter(words.split(' '))).prop_map(str::to_owned);
    prop_oneof![word, spelling().prop_map(|text| format!("\"{text}\""))]
        .prop_recursive(3, 16, 4, |inner| prop_oneof![joined(inner.clone(), '[', ']'), object(inner)])
}

fn edited(text: impl Strategy<Value = String>) -> impl Strategy<Value = Vec<u8>> {
    let pieces = ["", "\"", "\\", ",", ":", " ", "\n", "\x0c", "{", "}", "[", "]", "é", "0", "+", "\\ud83d", "\\udc00"];
    let edits = prop::collection::vec((any::<Index>(), 0..2usize, select(pieces.to_vec())), 0..3);
    (text, edits).prop_map(|(text, edits)| {
        let mut bytes = text.into_bytes();
        for (at, removed, piece) in edits {
            let at = at.index(bytes.len() + 1);
            bytes.splice(at..bytes.len().min(at + removed), piece.bytes());
        }
        bytes
    })
}

proptest! {
    #![proptest_config(seeded(4000))]

    #[test]
    fn the_parser_agrees(text in edited(value())) {
        oracles::parser(&text);
    }

    #[test]
    fn an_array_is_cut_into_the_same_values(text in edited(joined(object(value()), '[', ']'))) {
        oracles::frames(&text);
    }

    #[test]
    fn scrub_finds_the_same_strings(text in edited(value())) {
        oracles::leaves(&text);
    }

    #[test]
    fn scrub_unescapes_alike(text in edited(spelling())) {
        oracles::unescaper(&text);
    }
}
