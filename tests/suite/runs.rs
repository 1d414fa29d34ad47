//! Long runs of lines that differ only in their digits, which the fast path takes together.

use fastrand::Rng;
use objrush::internals::grammar_only;
use objrush::{Options, Precision, Source};

use crate::support::{backends, kinds, outcome, reference, try_load_with};

/// `9` stands for any digit, and `1` for any but zero.
const PATTERNS: [&str; 17] = [
    "v -99.999999 9.999999 -999.999999\n",
    "v  9999999.99999999 -.9 99. \r\n",
    "v 9 -9 99999\n",
    "v 9.999999999 9.9 9.9\n",
    "v 99999999.9 +9.9 9e-9\n",
    "v 9.9 9.9 9.9 0.99 0.99 0.99\n",
    "vt 0.9999 0.9999\n",
    "vt 0.9\t0.9 9\n",
    "vn -0.9999 0.9999 -0.0\n",
    "f 1 1 1\n",
    "f 19 19 1 19 \r\n",
    "f 19/1 1/19 19/19\n",
    "f 19//19 19//19 19//19 1//1\n",
    "f 00000019/19/19 19/0000019/19 19/19/00000019\n",
    "f 000000019/000000019/000000019 19/19/19 19/19/19 000000019/000000019/000000019\n",
    "f -19 -19 -19\n",
    "f 19 19 19 19 19\n",
];

fn run(rng: &mut Rng, pattern: &str, bytes: usize) -> String {
    let fill = |symbol| match symbol {
        '9' => rng.digit(10),
        '1' => rng.char('1'..='9'),
        other => other,
    };
    pattern.repeat(bytes / pattern.len()).chars().map(fill).collect()
}

fn vertices() -> String {
    "v 0 0 0\nvt 0 0\nvn 0 0 1\n".repeat(100)
}

#[test]
fn runs_of_every_pattern_match_the_reference() {
    for seed in 0..4 {
        let (rng, mut text) = (&mut Rng::with_seed(seed), vertices());
        let mut patterns = PATTERNS;
        rng.shuffle(&mut patterns);
        for pattern in patterns {
            let bytes = rng.usize(10_000..40_000);
            text += &run(rng, pattern, bytes);
        }
        let expected = reference::read(&text);
        for precision in [Precision::F64, Precision::F32] {
            let mesh = try_load_with(&Options::new().precision(precision), &text).unwrap();
            assert!(precision == Precision::F64 || reference::of(&mesh) == expected, "seed {seed}");
        }
    }
}

#[test]
fn one_odd_byte_in_a_run_is_noticed() {
    let (mut rng, mut failures) = (Rng::with_seed(1), 0);
    for round in 0..600 {
        let mut text = (vertices() + &run(&mut rng, PATTERNS[round % PATTERNS.len()], 16_000)).into_bytes();
        let place = rng.usize(8000..text.len());
        text[place] = rng.choice(*b"/: \n\r\\#-.e0009\0\xB0").unwrap();
        let expected = outcome(&grammar_only(Options::new()), &text);
        failures += usize::from(expected.is_err());
        for &backend in backends() {
            assert!(outcome(&Options::new().backend(backend), &text) == expected, "round {round}, {backend}");
        }
    }
    assert!((100..500).contains(&failures), "the damage should break some files and spare others: {failures}");
}

#[test]
fn a_run_keeps_its_values_lines_and_warnings() {
    let around = |usual: &str, odd: &str| vertices() + &usual.repeat(2000) + odd + &usual.repeat(2000);
    for odd in ["f 100 000 100\n", "f 100 101 100\n"] {
        assert_eq!(try_load_with(&Options::new(), around("f 100 100 100\n", odd)).unwrap_err().line(), Some(2301));
    }
    let overflowing = around("v 1e37 0 0\n", &"v 1e39 0 0\n".repeat(900));
    let mesh = try_load_with(&Options::new().precision(Precision::F32), overflowing).unwrap();
    assert_eq!(kinds(mesh.warnings())[0], ("non-finite", 900, Some(2301)));

    let text = vertices() + &"f 123456789 000000001 987654321\n".repeat(2000);
    for &backend in backends() {
        let mut indices = Vec::new();
        let verdict = Options::new().backend(backend).stream(Source::bytes(&text), |batch| {
            indices.extend_from_slice(batch.faces().position_indices());
            std::ops::ControlFlow::Continue(())
        });
        assert!(indices == [123_456_788, 0, 987_654_320].repeat(2000) && verdict.is_err(), "{backend}");
    }
}
