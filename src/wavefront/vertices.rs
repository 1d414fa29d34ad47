//! Reads `v`, `vt` and `vn`.

use super::parser::{Parser, Reading, fault};
use crate::error::ErrorKind;
use crate::kernel::scalar::{Real, decimal_prefix};
use crate::kernel::spelling::{self, Spelling};
use crate::mesh::Precision;
use crate::mesh::origin::shifted;
use crate::mesh::schema::{ArrayId, List};
use crate::text::fields::{is_blank, offset_in, split_word, trim_start, words};
use crate::text::printable::quoted;
use crate::warning::WarningKind;

/// From here on, neighbouring f32 are about a hundredth apart.
pub(super) const LARGE_COORDINATE: f32 = 1e5;

/// The numbers of one statement.
#[derive(Default)]
struct Numbers {
    /// The first three, when they are read in f64.
    wide: [f64; 3],
    narrow: [f32; 7],
    count: usize,
    has_comma: bool,
}

impl Numbers {
    #[inline(always)]
    fn read(arguments: &[u8], wide_count: usize) -> Reading<Self> {
        let (mut numbers, mut rest) = (Self::default(), trim_start(arguments));
        while !rest.is_empty() && numbers.count < numbers.narrow.len() {
            match numbers.count < wide_count {
                true => numbers.wide[numbers.count] = field(arguments, &mut rest, &mut numbers.has_comma)?,
                false => numbers.narrow[numbers.count] = field(arguments, &mut rest, &mut numbers.has_comma)?,
            }
            (numbers.count, rest) = (numbers.count + 1, trim_start(rest));
        }
        if !rest.is_empty() {
            numbers.count += words(rest).count();
        }
        Ok(numbers)
    }
}

#[inline(always)]
fn field<F: Real>(arguments: &[u8], rest: &mut &[u8], has_comma: &mut bool) -> Reading<F> {
    if let Some((value, length)) = decimal_prefix(rest)
        && rest.get(length).is_none_or(|&next| is_blank(next))
    {
        *rest = &rest[length..];
        return Ok(value);
    }
    let word;
    (word, *rest) = split_word(rest);
    let not_a_number =
        || fault(ErrorKind::Syntax, offset_in(arguments, word), format!("{} is not a number", quoted(word)));
    let (value, spelling) = spelling::number(word).ok_or_else(not_a_number)?;
    *has_comma |= spelling == Spelling::DecimalComma;
    Ok(value)
}

impl Parser<'_> {
    #[inline(always)]
    pub(super) fn reads_wide_positions(&self) -> bool {
        self.context.precision == Precision::F64 || self.context.origin.is_some()
    }

    #[inline(always)]
    pub(super) fn read_vertex(&mut self, list: List, arguments: &[u8]) -> Reading<()> {
        let wide_count = if list == List::Position && self.reads_wide_positions() { 3 } else { 0 };
        let numbers = Numbers::read(arguments, wide_count).and_then(|numbers| match (list, numbers.count) {
            (List::Position, 3 | 4 | 6 | 7) | (List::Texcoord, 1..=3) | (List::Normal, 3) => Ok(numbers),
            (_, count) => {
                let wanted = ["3, 4, 6 or 7", "1 to 3", "3"][list as usize];
                let message = format!("a {} needs {wanted} numbers, but this has {count}", list.noun());
                Err(fault(ErrorKind::Syntax, arguments.len() - trim_start(arguments).len(), message))
            }
        });
        let mut numbers = match numbers {
            Ok(numbers) => numbers,
            Err(fault) => {
                if self.context.skip_invalid {
                    // A bad vertex keeps its slot, so that later indices hold.
                    let count = list.array().width();
                    self.push(
                        list,
                        &mut Numbers { wide: [f64::NAN; 3], narrow: [f32::NAN; 7], count, has_comma: false },
                    );
                }
                return Err(fault);
            }
        };
        self.push(list, &mut numbers);
        // A sum of products with zero is NaN exactly if a term is not finite.
        let probe = numbers.narrow.iter().map(|value| value * 0.0).sum::<f32>();
        if probe.is_nan() || numbers.wide.iter().any(|value| !value.is_finite()) {
            self.warn(WarningKind::NonFinite, || format!("a {} has a number that is not finite", list.noun()));
        }
        if numbers.has_comma {
            self.warn(WarningKind::DecimalComma, || "read a comma as a decimal mark".into());
        }
        Ok(())
    }

    #[inline(always)]
    fn push(&mut self, list: List, numbers: &mut Numbers) {
        let (row, values) = (self.part.count(list), numbers.narrow);
        match list {
            List::Normal => self.part.normals.extend_from_slice(&values[..3]),
            List::Texcoord => {
                self.part.texcoords.extend_from_slice(&values[..2]);
                if numbers.count == 3 {
                    self.part.padded(ArrayId::TexcoordDepths, row).push(values[2]);
                }
            }
            List::Position => {
                self.push_position(numbers);
                match numbers.count {
                    3 => {}
                    4 => self.part.padded(ArrayId::Weights, row).push(values[3]),
                    _ => self.part.padded(ArrayId::Colors, row).extend_from_slice(&values[3..6]),
                }
                if numbers.count == 7 {
                    self.part.padded(ArrayId::Alphas, row).push(values[6]);
                }
            }
        }
    }

    /// Leaves the stored coordinates in `numbers`, where an overflow will be noticed.
    #[inline(always)]
    fn push_position(&mut self, numbers: &mut Numbers) {
        if let Some(origin) = self.context.origin {
            numbers.wide = shifted(numbers.wide, origin);
        }
        if self.context.precision == Precision::F64 {
            return self.part.wide.extend_from_slice(&numbers.wide);
        }
        if self.context.origin.is_some() {
            numbers.narrow[..3].copy_from_slice(&numbers.wide.map(|coordinate| coordinate as f32));
        }
        let position = &numbers.narrow[..3];
        self.part.narrow.extend_from_slice(position);
        if let Some(large) =
            position.iter().find(|coordinate| (LARGE_COORDINATE..f32::INFINITY).contains(&coordinate.abs()))
        {
            let step = large.abs().next_up() - large.abs();
            self.warn(WarningKind::LargeCoordinate, || {
                format!("f32 rounds the coordinate {large} to steps of {step}; --precision f64 or --origin auto keeps the detail")
            });
        }
    }
}
