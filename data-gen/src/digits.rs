//! Spells numbers as C's `printf` would.

use std::io::Write;

#[derive(Clone, Copy)]
pub(crate) enum Digits {
    /// `%.Nf`
    Fixed(usize),
    /// `%.Nf` without trailing zeros
    Trimmed(usize),
    /// `%.Ng`
    Significant(usize),
    /// The fewest digits that read back as the same f64
    Shortest,
}

pub(crate) fn push_integer(out: &mut Vec<u8>, mut value: u64, width: usize) {
    let (mut digits, mut start) = ([b'0'; 20], 20);
    while value > 0 {
        start -= 1;
        (digits[start], value) = (b'0' + (value % 10) as u8, value / 10);
    }
    out.extend_from_slice(&digits[start.min(20 - width)..]);
}

fn trim_zeros(out: &mut Vec<u8>, start: usize) {
    if out[start..].contains(&b'.') {
        while out.pop_if(|last| *last == b'0').is_some() {}
        out.pop_if(|last| *last == b'.');
    }
}

impl Digits {
    pub fn push(self, out: &mut Vec<u8>, value: f64) {
        let start = out.len();
        match self {
            Self::Fixed(decimals @ ..=8) => {
                let unit = 10u64.pow(decimals as u32);
                let scaled = (value.abs() * unit as f64 + 0.5) as u64;
                out.extend((value < 0.0).then_some(b'-'));
                push_integer(out, scaled / unit, 1);
                out.push(b'.');
                push_integer(out, scaled % unit, decimals);
            }
            Self::Fixed(decimals) => drop(write!(out, "{value:.decimals$}")),
            Self::Shortest => drop(write!(out, "{value}")),
            Self::Trimmed(decimals) => {
                Self::Fixed(decimals).push(out, value);
                trim_zeros(out, start);
            }
            Self::Significant(digits) => {
                let exponent = if value == 0.0 { 0 } else { value.abs().log10().floor() as i32 };
                let shown = if exponent < -4 { 0 } else { exponent };
                Self::Trimmed((digits as i32 - 1 - shown).max(1) as usize)
                    .push(out, value / 10f64.powi(exponent - shown));
                if exponent < -4 {
                    let _ = write!(out, "e-{:02}", -exponent);
                }
            }
        }
    }
}
