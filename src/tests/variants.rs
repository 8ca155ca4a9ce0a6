//! Holds every case of every variation to what the pinned release is known to send.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::capture;
use crate::check::vary::{CATALOGUE, Variant};
use crate::protocol::history::History;
use crate::report::history::schema;

/// How many recordings each subject of a variation is tried on.
const RECORDINGS: usize = 3;

fn keys(line: &Value) -> BTreeSet<String> {
    let inside = |pointer| {
        let keys = line.pointer(pointer).and_then(Value::as_object).into_iter().flat_map(|object| object.keys());
        keys.map(move |key| format!("{pointer}/{key}"))
    };
    ["", "/request"].into_iter().flat_map(inside).collect()
}

#[test]
fn every_line_of_a_variant_fits_the_schema_and_has_the_keys_that_the_cli_always_writes() {
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler.add_resource("urn:schema", schema::messages(&History::built_in(), &"2.1.358".parse().unwrap())).unwrap();
    let schema = compiler.compile("urn:schema", &mut schemas).unwrap();
    let (captures, _) = capture::find(&[concat!(env!("CARGO_MANIFEST_DIR"), "/captures").into()]);
    let recordings: Vec<_> = captures.iter().map(|capture| Variant::read(capture).unwrap().0).collect();
    let mut always = BTreeMap::<&str, (usize, BTreeSet<String>)>::new();
    for line in recordings.iter().flat_map(|session| session.iter()).filter(|line| !line.is_from_client()) {
        let (count, common) = always.entry(line.kind()).or_insert_with(|| (0, keys(line)));
        (*count, *common) = (*count + 1, &*common & &keys(line));
    }
    // A few lines don't show what is always there.
    always.retain(|_, (count, _)| *count >= 10);

    let (mut misfits, mut subjects, mut lines) = (BTreeMap::new(), BTreeSet::new(), 0);
    for case in CATALOGUE.iter().flat_map(|variation| (variation.cases)()) {
        let edited = |session: &Variant| {
            let variant = session.edited((0..session.len()).find_map(|at| (case.edit)(session, at))?);
            Some(Vec::from_iter(variant.iter().filter(|new| session.iter().all(|old| ***new != **old)).cloned()))
        };
        let count = if subjects.insert(case.subject.clone()) { RECORDINGS } else { 0 };
        for line in recordings.iter().rev().filter_map(edited).take(count).flatten() {
            lines += 1;
            let lacks = always.get(line.kind()).map(|(_, common)| common - &keys(&line)).unwrap_or_default();
            let fits = !line.is_message() || schemas.validate(&line, schema).is_ok();
            if !fits || !lacks.is_empty() {
                let told = format!("fits the schema: {fits}; lacks {lacks:?}: {:.700}", line.to_string());
                misfits.insert((case.subject.clone(), line.kind().to_owned()), told);
            }
        }
    }
    assert!(lines > 1000 && misfits.is_empty(), "{lines} lines: {misfits:#?}");
}
