//! Feeds a parser its own tokens, shuffled with arbitrary text. The seed is fixed, and
//! `PROPTEST_CASES` sets the number of inputs.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{RngSeed, TestRunner};

pub fn config() -> ProptestConfig {
    let usual = ProptestConfig::default();
    ProptestConfig {
        cases: usual.cases.max(2000),
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..usual
    }
}

/// `check` panics where the parser is wrong.
pub fn with_tokens(tokens: &'static [&'static str], check: impl Fn(&str)) {
    let piece = prop_oneof![
        6 => select(tokens).prop_map(String::from),
        1 => any::<char>().prop_map(String::from),
        1 => any::<u64>().prop_map(|number| (number >> (number % 64)).to_string()),
    ];
    let inputs = prop::collection::vec(piece, 0..24);
    TestRunner::new(config())
        .run(&inputs, |pieces| {
            check(&pieces.concat());
            Ok(())
        })
        .unwrap();
}
