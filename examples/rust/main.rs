//! Checks a Rust client against `captures/`, as its own unit test would: `cargo run --example rust`.

mod chat;

fn main() -> Result<(), conform::Error> {
    let report = conform::check(concat!(env!("CARGO_MANIFEST_DIR"), "/captures"), chat::Chat::default)?;
    assert!(report.passed(), "{report}");
    print!("{report}");
    Ok(())
}
