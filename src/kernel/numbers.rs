//! The stencil of up to three decimal numbers in a row.

use super::powers::EXACT;
use super::scalar::digits_end;
use super::simd::{Integers, Mantissas, View};
use super::template::Template;

/// What a stretch of a line must be like.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Form {
    /// What it starts with, after any blanks.
    pub keyword: &'static str,
    /// How many numbers follow: at most three.
    pub count: u8,
    /// Whether a separator comes before the first.
    pub is_led: bool,
    pub ends_line: bool,
    /// What stands once between two numbers. With none, any blanks do.
    pub mark: Option<u8>,
    /// The decimal mark.
    pub point: u8,
}

impl Form {
    /// Numbers that each follow blanks.
    pub const fn new(keyword: &'static str, count: u8, ends_line: bool) -> Self {
        Self { keyword, count, is_led: true, ends_line, mark: None, point: b'.' }
    }

    /// Where a number starts, after the separator and the padding from `at` on.
    #[inline(always)]
    pub(super) fn after_gap(self, text: &[u8], at: usize, has_separator: bool) -> Option<usize> {
        let after = |at: usize, is_padding: fn(u8) -> bool| {
            Some(at + text.get(at..)?.iter().position(|&byte| !is_padding(byte))?)
        };
        match self.mark {
            None => after(at, |byte| byte == b' ' || byte == b'\t').filter(|&start| start > at || !has_separator),
            Some(mark) if has_separator && text.get(at) != Some(&mark) => None,
            Some(b' ') => Some(at + usize::from(has_separator)),
            Some(_) => after(at + usize::from(has_separator), |byte| byte == b' '),
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct NumberStencil {
    pub mantissas: Mantissas,
    /// With the number's sign, the power of ten that its mantissa is divided by.
    pub divisors: [f64; 4],
    /// The form's code, times 256, plus the length.
    pub label: u32,
    /// Which of the constants below hold.
    pub traits: u8,
    /// Whether it takes in a line end.
    pub ends_line: bool,
    /// One for each number that has more digits than its mantissa.
    pub cuts: [f32; 4],
    /// The digits of each mantissa after the point.
    pub fractions: [u8; 4],
    pub ends: [u8; 4],
    pub template: Template<3>,
    /// The next eight digits after each mantissa.
    pub tails: Integers,
    /// The digits of each exponent.
    pub exponents: Integers,
    /// Where each exponent's sign is, or zero.
    pub exponent_signs: [u8; 4],
}

impl NumberStencil {
    const BLANK: Self = Self {
        mantissas: Mantissas::ZEROS,
        divisors: [1.0; 4],
        label: 0,
        traits: 0,
        ends_line: false,
        cuts: [0.0; 4],
        fractions: [0; 4],
        ends: [0; 4],
        template: Template::BLANK,
        tails: Integers::ZEROS,
        exponents: Integers::ZEROS,
        exponent_signs: [0; 4],
    };

    /// A number has more than twelve digits after the point.
    pub const IS_FINE: u8 = 1;
    pub const HAS_TAIL: u8 = 2;
    pub const HAS_EXPONENT: u8 = 4;
    /// A number has digits beyond its tail.
    pub const IS_ENDLESS: u8 = 8;

    #[inline(always)]
    pub fn length(&self) -> u8 {
        self.label as u8
    }

    /// The stencil for numbers from `start` to `end`, if they have the form. The caller has checked the rest of the
    /// length that the `label` gives.
    #[inline(always)]
    pub fn learn(text: &View, form: &Form, label: u32, [start, end]: [u8; 2]) -> Option<Self> {
        let length = label as u8;
        let mut stencil =
            Self { label, ends_line: length > end, template: Template::trace(text, length), ..Self::BLANK };
        // So that a longer last number does not fit.
        match form.mark.unwrap_or(b' ') {
            _ if stencil.ends_line => {}
            mark @ b':'.. => stencil.template.allow(length, mark, b' '),
            mark => stencil.template.allow(length, 0, mark.max(b' ')),
        }
        let mut at = start.into();
        for lane in 0..form.count.into() {
            at = form.after_gap(&text[..end.into()], at, lane > 0 || form.is_led)?;
            at = stencil.learn_number(text, at, lane, form.point)?;
        }
        (at == usize::from(end)).then_some(stencil)
    }

    /// Returns where the number ends.
    #[inline(always)]
    fn learn_number(&mut self, text: &View, sign: usize, lane: usize, point: u8) -> Option<usize> {
        let start = sign + usize::from(matches!(text[sign], b'-' | b'+'));
        let whole_end = digits_end(text, start);
        let has_point = text[whole_end] == point;
        let mut end = if has_point { digits_end(text, whole_end + 1) } else { whole_end };
        let whole = (whole_end - start) as u8;
        let digits = (end - start) as u8 - u8::from(has_point);
        let is_bare = has_point && (whole == 0 || whole == digits);
        if digits == 0 || whole > Mantissas::MOST_DIGITS || (is_bare && point != b'.') {
            return None;
        }
        let kept = digits.min(Mantissas::MOST_DIGITS);
        self.mantissas.set(lane, start as u8, whole, kept);
        self.fractions[lane] = kept - whole;
        let divisor = EXACT[usize::from(kept - whole)];
        self.divisors[lane] = if text[sign] == b'-' { -divisor } else { divisor };
        self.traits |= if kept - whole > 12 { Self::IS_FINE } else { 0 };
        if digits > kept {
            self.cuts[lane] = 1.0;
            self.tails.set(lane, start as u8 + kept + 1, (digits - kept).min(8));
            self.traits |= if digits - kept > 8 { Self::HAS_TAIL | Self::IS_ENDLESS } else { Self::HAS_TAIL };
        }
        if text[end] | 0x20 == b'e' {
            let has_sign = matches!(text[end + 1], b'-' | b'+');
            let first = end + 1 + usize::from(has_sign);
            end = Some(digits_end(text, first)).filter(|&end| (1..=3).contains(&(end - first)))?;
            self.exponents.set(lane, first as u8, (end - first) as u8);
            self.traits |= Self::HAS_EXPONENT;
            if has_sign {
                // Either sign leads to this stencil. Conversion refuses the comma that lies between them.
                self.exponent_signs[lane] = first as u8 - 1;
                self.template.allow(first as u8 - 1, b'+', b'-');
            }
        }
        self.ends[lane] = end as u8;
        Some(end)
    }
}
