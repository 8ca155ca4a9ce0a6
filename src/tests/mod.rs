//! Tests that span the layers.

mod changes;
mod generated_docs;
mod layers;
mod oracles;
mod properties;
mod recordings;
mod scanners;
mod variants;
