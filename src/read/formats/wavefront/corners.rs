//! Reads `f`, `l` and `p`.

use super::parser::{ObjParser, Parsed, StatementFault, fault};
use crate::diagnostics::error::ErrorKind;
use crate::diagnostics::printable::quoted;
use crate::diagnostics::warning::WarningKind;
use crate::mesh::NO_INDEX;
use crate::mesh::schema::{List, MOST_VERTICES, Shape};
use crate::read::ingest::{
    IndexBounds, MOST_CORNERS, dropped_index_message, index_warning, out_of_range_message, too_many_corners_message,
};
use crate::text::decimal::{decimal_prefix, digits};
use crate::text::fields::{is_blank, offset_in, split_word, trim_start, words};

/// What reading an element's corners found. It takes effect only if the element is kept.
#[derive(Default)]
struct CornerFindings {
    index_bounds: IndexBounds,
    /// Where the first corner starts whose form differs from the first one's.
    odd_form: Option<usize>,
    /// The first position index that no file could satisfy, the first past this file's end, and the first before its
    /// start. They are reported in that order of preference, which is the order in which they become detectable. So the
    /// error does not depend on how the file was split.
    impossible: Option<Box<StatementFault>>,
    past_end: Option<Box<StatementFault>>,
    before_start: Option<Box<StatementFault>>,
    /// For each list, how many indices were dropped.
    dropped: [u64; 3],
    has_float: bool,
}

/// The index at `at`, if there is one, and where it ends. Its magnitude saturates.
#[inline(always)]
fn index(text: &[u8], at: usize, has_float: &mut bool) -> (Option<i64>, usize) {
    let sign = text.get(at).copied();
    let start = at + usize::from(matches!(sign, Some(b'-' | b'+')));
    let mut magnitude = 0;
    let end = digits(text, start, &mut magnitude);
    if end == start {
        return (None, at);
    }
    // NumPy saves whole numbers as `1.000e+00`.
    if let Some(b'.' | b'e' | b'E') = text.get(end)
        && let Some((value, length)) = decimal_prefix::<f64>(&text[at..]).filter(|(value, _)| value.fract() == 0.0)
    {
        *has_float = true;
        return (Some(value as i64), at + length);
    }
    let overflows = end - start > 18 && text[start..end - 18].iter().any(|&digit| digit != b'0');
    let magnitude = if overflows { i64::MAX } else { magnitude as i64 };
    (Some(if sign == Some(b'-') { -magnitude } else { magnitude }), end)
}

/// The indices of the corner that `text` starts with, and its length.
#[inline(always)]
fn corner(text: &[u8], has_float: &mut bool) -> Option<([Option<i64>; 3], usize)> {
    let mut indices = [None; 3];
    let mut end;
    (indices[0], end) = index(text, 0, has_float);
    for later in &mut indices[1..] {
        if text.get(end) == Some(&b'/') {
            (*later, end) = index(text, end + 1, has_float);
        }
    }
    (indices[0].is_some() && text.get(end).is_none_or(|&next| is_blank(next))).then_some((indices, end))
}

impl ObjParser<'_> {
    #[inline(always)]
    pub(super) fn read_element(&mut self, shape: Shape, arguments: &[u8], terminated: bool) -> Parsed<()> {
        let elements = &self.part.elements[shape as usize];
        let mark = elements.mark();
        let first = elements.corners();
        let mut findings = CornerFindings::default();
        let kept = match self.read_corners(shape, arguments, &mut findings) {
            Ok(()) => {
                self.validate(shape, self.part.elements[shape as usize].corners() - first, terminated, &mut findings)
            }
            Err(fault) => Err(fault),
        };
        let elements = &mut self.part.elements[shape as usize];
        let size = elements.corners() - first;
        match kept {
            Ok(true) if shape == Shape::Point => (0..size).for_each(|_| elements.add_at_line(1, self.line)),
            Ok(true) => elements.add_at_line(size as u32, self.line),
            _ => elements.rewind(mark),
        }
        kept.map(drop)
    }

    #[inline(always)]
    fn read_corners(&mut self, shape: Shape, arguments: &[u8], findings: &mut CornerFindings) -> Parsed<()> {
        // Only a long line can have too many, so ordinary faces are not counted twice.
        if arguments.len() > MOST_CORNERS && shape == Shape::Face {
            check_corner_count(arguments)?;
        }
        let mut rest = trim_start(arguments);
        let mut first_form = None;
        while !rest.is_empty() {
            let offset = offset_in(arguments, rest);
            let Some((indices, length)) = corner(rest, &mut findings.has_float) else {
                let message = format!("{} is not a corner: expected a, a/b, a//c or a/b/c", quoted(split_word(rest).0));
                return Err(fault(ErrorKind::Syntax, offset, message));
            };
            let form = (indices[1].is_some(), indices[2].is_some());
            if *first_form.get_or_insert(form) != form {
                findings.odd_form.get_or_insert(offset);
            }
            let place = self.part.elements[shape as usize].corners();
            let [position, texcoord, normal] = indices;
            self.push_index((shape, List::Position), position, (place, offset), findings)?;
            self.push_index((shape, List::Texcoord), texcoord, (place, offset), findings)?;
            self.push_index((shape, List::Normal), normal, (place, offset), findings)?;
            rest = trim_start(&rest[length..]);
        }
        Ok(())
    }

    /// `place` is the corner's number in the part, and `offset` where its text starts.
    #[inline(always)]
    fn push_index(
        &mut self,
        (shape, list): (Shape, List),
        written: Option<i64>,
        (place, offset): (usize, usize),
        findings: &mut CornerFindings,
    ) -> Parsed<()> {
        let Some(written) = written else { return Ok(()) };
        // A bad position index still counts as a corner.
        let Some(resolved) = self.resolve(list, written, offset, findings).or((list == List::Position).then_some(0))
        else {
            return Ok(());
        };
        let elements = &mut self.part.elements[shape as usize];
        let target = &mut elements.indices[list as usize];
        if target.len() < place || target.capacity() == place {
            target.reserve(place + 1 - target.len()).map_err(|_| fault(ErrorKind::Memory, 0, String::new()))?;
            target.pad(place, NO_INDEX);
        }
        target.push(resolved);
        if written < 0 {
            elements.note_relative(list as usize, place..place + 1);
        }
        Ok(())
    }

    /// The index from 0: within the file if `written` is positive, within the chunk if it is negative.
    #[inline(always)]
    fn resolve(&self, list: List, written: i64, offset: usize, findings: &mut CornerFindings) -> Option<u32> {
        let slot = list as usize;
        let magnitude = written.unsigned_abs();
        let (verdict, message) = if !(1..=MOST_VERTICES).contains(&magnitude) {
            (&mut findings.impossible, None)
        } else if written > 0 {
            match self.total_positions.filter(|&total| list == List::Position && magnitude > total) {
                Some(total) => (&mut findings.past_end, Some(total)),
                None => {
                    findings.index_bounds.total[slot] = findings.index_bounds.total[slot].max(magnitude);
                    return Some(magnitude as u32 - 1);
                }
            }
        } else {
            let own = self.part.count(list) as u64;
            match Some(self.params.before.lists[slot] + own)
                .filter(|&so_far| self.params.is_second_try && magnitude > so_far)
            {
                Some(so_far) => (&mut findings.before_start, Some(so_far)),
                None => {
                    findings.index_bounds.earlier[slot] =
                        findings.index_bounds.earlier[slot].max(magnitude.saturating_sub(own));
                    return Some(own.wrapping_sub(magnitude) as u32);
                }
            }
        };
        if list == List::Position && verdict.is_none() {
            *verdict = Some(position_fault(written, message, offset));
        }
        findings.dropped[slot] += 1;
        None
    }

    /// Reports what is wrong with the element, and returns whether to keep it.
    #[inline(always)]
    fn validate(&mut self, shape: Shape, size: usize, terminated: bool, findings: &mut CornerFindings) -> Parsed<bool> {
        if let (Some(offset), false) = (findings.odd_form, terminated) {
            let message = format!(
                "the last {}'s corners differ in form and it has no line end: the file looks cut",
                shape.noun()
            );
            return Err(fault(ErrorKind::Syntax, offset, message));
        }
        if size < shape.least_corners() {
            self.warn(WarningKind::ShortElement, || format!("skipped a {} with {size} corners", shape.noun()));
            return Ok(false);
        }
        if let Some(fault) =
            findings.impossible.take().or_else(|| findings.past_end.take()).or_else(|| findings.before_start.take())
        {
            return Err(fault);
        }
        if findings.has_float {
            self.warn(WarningKind::FloatIndex, || "read an index that is written as a float".into());
        }
        if findings.odd_form.is_some() {
            self.warn(WarningKind::MixedCorners, || format!("the corners of one {} differ in form", shape.noun()));
        }
        for list in [List::Texcoord, List::Normal].into_iter().filter(|&list| findings.dropped[list as usize] > 0) {
            let count = findings.dropped[list as usize];
            let line = Some(self.line.into());
            self.part.warnings.add_many(index_warning(list), count, line, || dropped_index_message(list));
        }
        self.part.index_bounds.include(&findings.index_bounds);
        Ok(true)
    }
}

#[cold]
fn check_corner_count(arguments: &[u8]) -> Parsed<()> {
    let corners = words(arguments).count();
    if corners > MOST_CORNERS {
        return Err(fault(ErrorKind::Limit, 0, too_many_corners_message("face", corners as u64)));
    }
    Ok(())
}

/// The error for a bad position index. `available` is the number of positions that it had to fit, if that is the cause.
#[cold]
fn position_fault(written: i64, available: Option<u64>, offset: usize) -> Box<StatementFault> {
    let message = match available {
        None if written == 0 => "a position index is 0, but indices count from 1".to_owned(),
        None => format!("a position index is out of range: no mesh has more than {MOST_VERTICES} positions"),
        Some(total) if written > 0 => out_of_range_message(written as u64, total),
        Some(so_far) => format!("the position index {written} is out of range: {so_far} positions precede this line"),
    };
    fault(ErrorKind::Index, offset, message)
}
