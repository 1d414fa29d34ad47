//! Writes numbers in the shortest digits that read back exactly.

use lexical_core::{BUFFER_SIZE, FormattedSize, ToLexical};

pub(crate) fn push_integer(out: &mut Vec<u8>, value: u32) {
    out.extend_from_slice(lexical_core::write(value, &mut [0; u32::FORMATTED_SIZE_DECIMAL]));
}

/// Appends a blank and each value. Very small and very large ones get an exponent.
pub(crate) fn push_floats<F: ToLexical + Copy + Into<f64>>(out: &mut Vec<u8>, values: &[F]) {
    let mut buffer = [0; BUFFER_SIZE];
    for &value in values {
        out.push(b' ');
        let as_f64: f64 = value.into();
        if as_f64.is_nan() {
            out.extend_from_slice(if as_f64.is_sign_negative() { b"-nan" } else { b"nan" });
        } else {
            let digits = lexical_core::write(value, &mut buffer);
            out.extend_from_slice(digits.strip_suffix(b".0").unwrap_or(digits));
        }
    }
}

/// Like [`push_floats`], but never with an exponent.
pub(crate) fn push_positional(out: &mut Vec<u8>, values: &[f32]) {
    for value in values {
        let start = out.len();
        push_floats(out, &[*value]);
        if out[start..].contains(&b'e') {
            out.truncate(start + 1);
            out.extend_from_slice(value.to_string().as_bytes());
        }
    }
}
