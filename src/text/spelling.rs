//! The spellings of numbers that are not plain decimals.

use super::decimal::{Real, decimal_prefix};

/// How a number was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spelling {
    Plain,
    DecimalComma,
}

/// The value of a whole field, which may be NaN or infinite.
pub(crate) fn number<F: Real>(field: &[u8]) -> Option<(F, Spelling)> {
    let whole =
        |text: &[u8]| decimal_prefix::<F>(text).filter(|&(_, length)| length == text.len()).map(|(value, _)| value);
    if let Some(value) = whole(field).or_else(|| non_finite(field)) {
        return Some((value, Spelling::Plain));
    }
    let comma =
        field.windows(3).position(|near| near[1] == b',' && near[0].is_ascii_digit() && near[2].is_ascii_digit())?;
    let mut pointed = field.to_vec();
    pointed[comma + 1] = b'.';
    Some((whole(&pointed)?, Spelling::DecimalComma))
}

/// Parses the words that C libraries print for NaN and infinity.
fn non_finite<F: Real>(field: &[u8]) -> Option<F> {
    let (negative, word) = match field {
        [sign @ (b'-' | b'+'), word @ ..] => (*sign == b'-', word),
        _ => (false, field),
    };
    if word.len() > 64 {
        return None;
    }
    let word = word.to_ascii_lowercase();
    // Older Windows libraries round these like digits, down to `1.#J` and `1.$`, and pad them with zeros.
    let value = match &word[..] {
        b"inf" | b"infinity" => f64::INFINITY,
        b"nan" | b"nanq" | b"nans" | b"qnan" | b"snan" | [b'n', b'a', b'n', b'(', .., b')'] => f64::NAN,
        [b'1', b'.' | b',', b'#', b'i', b'n', b'f', rest @ ..] if is_padding(rest) => f64::INFINITY,
        [b'1', b'.' | b',', b'#', b'i', b'n', b'd', rest @ ..] if is_padding(rest) => f64::NAN,
        [b'1', b'.' | b',', b'#', b'q' | b's', b'n', b'a', b'n', rest @ ..] if is_padding(rest) => f64::NAN,
        b"1.#j" | b"1.#io" | b"1.#r" | b"1.#qo" | b"1.#qnb" | b"1.$" => f64::NAN,
        _ => return None,
    };
    let value = F::from_f64(value);
    Some(if negative { -value } else { value })
}

fn is_padding(rest: &[u8]) -> bool {
    rest.iter().all(|byte| b"0e+".contains(byte))
}

/// Whether the `#` at `at` is part of a number such as `1.#IND`, and so starts no comment.
pub(crate) fn is_inside_number(line: &[u8], at: usize) -> bool {
    const LONGEST: usize = 64;
    let start = at.saturating_sub(2);
    let length = line[start..].iter().take(LONGEST).position(|byte| b" \t\\".contains(byte));
    let field = &line[start..length.map_or(line.len(), |length| start + length)];
    let before = line[..start].last().is_none_or(|byte| b" \t+-".contains(byte));
    before && field.starts_with(b"1") && non_finite::<f32>(field).is_some()
}
