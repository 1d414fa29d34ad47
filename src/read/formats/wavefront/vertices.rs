//! Reads `v`, `vt` and `vn`.

use super::parser::{ObjParser, Parsed, fault};
use crate::diagnostics::error::ErrorKind;
use crate::diagnostics::printable::quoted;
use crate::diagnostics::warning::WarningKind;
use crate::mesh::Precision;
use crate::mesh::origin::shifted;
use crate::mesh::schema::{ArrayId, List};
use crate::text::decimal::{Real, decimal_prefix};
use crate::text::fields::{is_blank, offset_in, split_word, trim_start, words};
use crate::text::spelling::{self, Spelling};

/// The numbers of one statement.
#[derive(Default)]
struct Numbers {
    /// The first three, when they are read in f64.
    as_f64: [f64; 3],
    as_f32: [f32; 7],
    count: usize,
    warnings: VertexWarnings,
}

#[derive(Default)]
struct VertexWarnings {
    comma: bool,
    not_finite: bool,
}

impl Numbers {
    #[inline(always)]
    fn fit(&self, list: List) -> bool {
        matches!((list, self.count), (List::Position, 3 | 4 | 6 | 7) | (List::Texcoord, 1..=3) | (List::Normal, 3))
    }

    #[inline(always)]
    fn read(&mut self, list: List, arguments: &[u8], f64_count: usize) -> Parsed<()> {
        let mut count = 0;
        let mut rest = trim_start(arguments);
        while !rest.is_empty() && count < self.as_f32.len() {
            if count < f64_count {
                self.as_f64[count] = field(arguments, &mut rest, &mut self.warnings)?
            } else {
                self.as_f32[count] = field(arguments, &mut rest, &mut self.warnings)?
            }
            count += 1;
            rest = trim_start(rest);
        }
        self.count = if rest.is_empty() { count } else { count + words(rest).count() };
        if self.fit(list) {
            return Ok(());
        }
        let wanted = ["3, 4, 6 or 7", "1 to 3", "3"][list as usize];
        let cause = if list == List::Position && self.count < 3 { "a coordinate is missing: " } else { "" };
        let message = format!("{cause}a {} needs {wanted} numbers, but this has {}", list.noun(), self.count);
        Err(fault(ErrorKind::Syntax, arguments.len() - trim_start(arguments).len(), message))
    }
}

#[inline(always)]
fn field<F: Real>(arguments: &[u8], rest: &mut &[u8], warnings: &mut VertexWarnings) -> Parsed<F> {
    if let Some((value, length)) = decimal_prefix::<F>(rest)
        && value.into().is_finite()
        && rest.get(length).is_none_or(|&next| is_blank(next))
    {
        *rest = &rest[length..];
        return Ok(value);
    }
    let word;
    (word, *rest) = split_word(rest);
    let not_a_number =
        || fault(ErrorKind::Syntax, offset_in(arguments, word), format!("{} is not a number", quoted(word)));
    let (value, spelling) = spelling::number::<F>(word).ok_or_else(not_a_number)?;
    warnings.not_finite |= !value.into().is_finite();
    warnings.comma |= spelling == Spelling::DecimalComma;
    Ok(value)
}

impl ObjParser<'_> {
    /// How many of a statement's numbers are read in f64.
    #[inline(always)]
    fn f64_count(&self, list: List) -> usize {
        if list == List::Position && self.params.reads_f64() { 3 } else { 0 }
    }

    #[inline(always)]
    pub(super) fn read_vertex(&mut self, list: List, arguments: &[u8]) -> Parsed<()> {
        let mut numbers = Numbers::default();
        if let Err(mut fault) = numbers.read(list, arguments, self.f64_count(list)) {
            // If the first position has only two coordinates, all probably do, and skipping would leave nothing.
            let is_first = list == List::Position && self.params.before.lists[0] == 0 && self.part.count(list) == 0;
            fault.is_worth_skipping = !(is_first && numbers.count == 2);
            if self.params.skip_invalid {
                // An invalid vertex is stored as NaN, so that later indices stay right.
                numbers.as_f64 = [f64::NAN; 3];
                numbers.as_f32 = [f32::NAN; 7];
                numbers.count = list.array().width();
                self.push(list, &mut numbers);
            }
            return Err(fault);
        }
        self.keep_vertex(list, &mut numbers);
        Ok(())
    }

    #[inline(always)]
    fn keep_vertex(&mut self, list: List, numbers: &mut Numbers) {
        self.push(list, numbers);
        if numbers.warnings.not_finite {
            self.warn(WarningKind::NonFinite, || format!("a {} has a number that is not finite", list.noun()));
        }
        if numbers.warnings.comma {
            self.warn(WarningKind::DecimalComma, || "read a comma as a decimal mark".into());
        }
    }

    #[inline(always)]
    fn push(&mut self, list: List, numbers: &mut Numbers) {
        if list == List::Position {
            self.push_position(numbers);
        }
        // Values are pushed one at a time, because loading a vector of values that were just stored singly stalls the
        // CPU.
        let values = &numbers.as_f32;
        let row = self.part.count(list) - usize::from(list == List::Position);
        match list {
            List::Normal => values[..3].iter().for_each(|&value| self.part.normals.push(value)),
            List::Texcoord => {
                values[..2].iter().for_each(|&value| self.part.texcoords.push(value));
                if numbers.count == 3 {
                    self.part.padded(ArrayId::TexcoordDepths, row).push(values[2]);
                }
            }
            List::Position => {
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

    #[inline(always)]
    fn push_position(&mut self, numbers: &mut Numbers) {
        if let Some(origin) = self.params.shift {
            numbers.as_f64 = shifted(numbers.as_f64, origin);
            numbers.as_f32[..3].copy_from_slice(&numbers.as_f64.map(|coordinate| coordinate as f32));
            let stored =
                |as_f64: f64| if self.params.precision == Precision::F64 { as_f64 } else { (as_f64 as f32).into() };
            numbers.warnings.not_finite |= !numbers.as_f64.into_iter().all(|as_f64| stored(as_f64).is_finite());
        }
        if self.params.precision == Precision::F64 {
            return self.part.positions_f64.extend_from_slice(&numbers.as_f64);
        }
        for &value in &numbers.as_f32[..3] {
            self.part.positions_f32.push(value);
        }
    }
}
