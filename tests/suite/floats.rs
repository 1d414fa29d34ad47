//! Every float is bit for bit what `str::parse` gives.

use objrush::{Options, Precision, Source};

use crate::support::{backends, random_text};

fn assert_exact(mut numbers: Vec<String>) {
    numbers.truncate(numbers.len() / 3 * 3);
    let text: String = numbers.chunks(3).map(|three| format!("v {}\n", three.join(" "))).collect();
    for &backend in backends() {
        let [narrow, wide] = [Precision::F32, Precision::F64]
            .map(|precision| Options::new().backend(backend).precision(precision).load(Source::bytes(&text)).unwrap());
        let (narrow, wide) =
            (narrow.positions().as_f32().unwrap().as_flattened(), wide.positions().as_f64().unwrap().as_flattened());
        assert_eq!((narrow.len(), wide.len()), (numbers.len(), numbers.len()));
        for (place, number) in numbers.iter().enumerate() {
            assert_eq!(narrow[place].to_bits(), number.parse::<f32>().unwrap().to_bits(), "{number} as f32, {backend}");
            assert_eq!(wide[place].to_bits(), number.parse::<f64>().unwrap().to_bits(), "{number} as f64, {backend}");
        }
    }
}

#[test]
fn random_spellings() {
    let mut rng = fastrand::Rng::with_seed(1);
    assert_exact((0..150_000).map(|_| random_text::number(&mut rng)).collect());
}

/// With nothing unusual among them, these are located by bit masks.
#[test]
fn plain_decimals_of_every_length() {
    let mut rng = fastrand::Rng::with_seed(6);
    let mut number = || {
        let mut text: String = (0..rng.usize(1..14)).map(|_| rng.digit(10)).collect();
        let whole = rng.usize(1..=text.len());
        if whole < text.len() {
            text.insert(whole, '.');
        }
        if rng.bool() { format!("-{text}") } else { text }
    };
    assert_exact((0..60_000).map(|_| number()).collect());
}

/// Each shape lasts for some lines, so these are read by stencils, for which an exponent is part of the shape.
#[test]
fn runs_of_one_shape() {
    let (mut rng, mut numbers) = (fastrand::Rng::with_seed(7), Vec::new());
    for _ in 0..1500 {
        let shapes = [(); 3].map(|()| (rng.usize(1..8), rng.usize(1..20), rng.i32(-40..25), rng.bool()));
        for line in 0..30 {
            for (whole, decimals, exponent, has_exponent) in shapes {
                let [whole, decimals] =
                    [whole, decimals].map(|count| (0..count).map(|_| rng.digit(10)).collect::<String>());
                let exponent = if has_exponent { format!("e{:+03}", exponent + line / 20) } else { String::new() };
                numbers.push(format!("{whole}.{decimals}{exponent}"));
            }
        }
    }
    assert_exact(numbers);
}

#[test]
fn at_and_beside_f32_ties() {
    let (mut rng, mut numbers) = (fastrand::Rng::with_seed(2), Vec::new());
    for _ in 0..4000 {
        let below = f32::from_bits(rng.u32(if rng.clone().bool() { 0x3D00_0000..0x4700_0000 } else { 0..0x7F00_0000 }));
        let tie = (f64::from(below) + f64::from(below.next_up())) / 2.0;
        for value in [tie, tie.next_up(), tie.next_down()] {
            numbers.extend([format!("{value:e}"), format!("-{value:.18e}"), format!("{value:.60e}")]);
            numbers.extend([9, 11, 12, 13, 17, 21, 30].map(|decimals| format!("{:.decimals$}", value.min(1e9))));
        }
    }
    assert_exact(numbers);
}

/// As f64, these lie exactly between two f32, so rounding them a second time would go the wrong way for some.
#[test]
fn numbers_that_round_twice() {
    let ties = (0x4100_0000..0x4101_0000u32)
        .map(|bits| (f64::from(f32::from_bits(bits)) + f64::from(f32::from_bits(bits + 1))) / 2.0);
    let rounds_twice = |number: &String| number.parse::<f64>().unwrap() as f32 != number.parse::<f32>().unwrap();
    let numbers: Vec<String> = ties.map(|tie| format!("{tie:.14}")).filter(rounds_twice).collect();
    assert!(numbers.len() > 100);
    assert_exact(
        numbers
            .into_iter()
            .flat_map(|number| [number, "1".into(), "2.5".into(), "3".into(), "4".into(), "5".into(), "6".into()])
            .collect(),
    );
}

#[test]
fn at_and_beside_f64_ties() {
    let mut rng = fastrand::Rng::with_seed(3);
    let ties = (0..3000).map(|_| (rng.u64(1 << 52..1 << 53) * 2 + 1) << rng.u32(..9));
    let spell = |digits: String| format!("{}.{}e{}", &digits[..1], &digits[1..], digits.len() - 1);
    assert_exact(ties.flat_map(|tie| [tie - 1, tie, tie + 1]).map(|number| spell(number.to_string())).collect());
}

#[test]
fn extremes() {
    let edges = "0 -0 0e999 -0.0e-5 1e-45 7e-46 1.1754943e-38 3.4028235e38 3.4028236e38 1e39 1e308 1e309 5e-324 2e-324 \
        1e99999999999999999999 1e-99999999999999999999 0000000000000000000000001.5 16777217 9007199254740993 1e22 1e23";
    edges.split_whitespace().for_each(|edge| assert_exact(vec![edge.to_owned(); 24]));
}
