//! Powers of ten.

pub(super) const WHOLE: [u64; 9] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

/// Every power that f64 holds exactly.
pub(super) const EXACT: [f64; 23] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20,
    1e21, 1e22,
];

/// The index of 10^0 in [`SPLIT`].
pub(super) const SPLIT_BIAS: usize = 96;

/// Powers as the sum of two f64, right to about 2^-104.
pub(super) static SPLIT: [[f64; 2]; 128] = {
    let mut table = [[0.0; 2]; 128];
    let mut index = 0;
    while index < table.len() {
        table[index] = split(index as i32 - SPLIT_BIAS as i32);
        index += 1;
    }
    table
};

const fn split(exponent: i32) -> [f64; 2] {
    // The value is `mantissa * 2^scale`, with the mantissa's top bit kept at bit 123.
    let mut mantissa = 1u128 << 123;
    let mut scale = -123i32;
    let mut step = 0;
    while step < exponent.abs() {
        (mantissa, scale) = if exponent > 0 { (mantissa * 10, scale) } else { ((mantissa << 4) / 10, scale - 4) };
        while mantissa >> 124 != 0 {
            (mantissa, scale) = (mantissa >> 1, scale + 1);
        }
        step += 1;
    }
    let high = mantissa >> 71 << 71;
    let unit = f64::from_bits(((1023 + scale) as u64) << 52);
    [high as f64 * unit, (mantissa - high) as f64 * unit]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn split_powers_round_to_the_parsed_ones() {
        for (index, [high, low]) in SPLIT.iter().enumerate() {
            let exponent = index as i32 - SPLIT_BIAS as i32;
            assert_eq!(high + low, format!("1e{exponent}").parse::<f64>().unwrap(), "10^{exponent}");
        }
    }
}
