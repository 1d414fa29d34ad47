//! Powers of ten.

pub(crate) const WHOLE: [u64; 9] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

/// Every power that f64 holds exactly.
pub(crate) const EXACT: [f64; 23] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20,
    1e21, 1e22,
];

const LEAST_EXPONENT: i32 = -80;

/// The powers of ten from `LEAST_EXPONENT` on, each as the sum of two f64, with a relative error of about 2^-104.
static SPLIT: [[f64; 2]; 144] = {
    let mut table = [[0.0; 2]; 144];
    let mut index = 0;
    while index < table.len() {
        table[index] = split(index as i32 + LEAST_EXPONENT);
        index += 1;
    }
    table
};

/// Ten to the power of `exponent`, as its nearest f64 and the rest. It knows the exponents from -80 to 63.
#[inline(always)]
pub(crate) fn split_power(exponent: isize) -> Option<[f64; 2]> {
    SPLIT.get((exponent - LEAST_EXPONENT as isize) as usize).copied()
}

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
    let nearest = mantissa as f64;
    let unit = f64::from_bits(((1023 + scale) as u64) << 52);
    [nearest * unit, (mantissa as i128 - nearest as i128) as f64 * unit]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn split_powers_round_to_the_parsed_ones() {
        for exponent in -80..64 {
            let [nearest, rest] = split_power(exponent).unwrap();
            assert_eq!(
                [nearest, nearest + rest],
                [format!("1e{exponent}").parse::<f64>().unwrap(); 2],
                "10^{exponent}"
            );
        }
        assert_eq!([-81, 64].map(split_power), [None; 2]);
    }
}
