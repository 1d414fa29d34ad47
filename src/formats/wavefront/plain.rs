//! A short cut for the scalar path: reads a plain vertex or face in one pass, without first finding its line's end.
//!
//! Like the vector path, it only accepts or declines.

use super::parser::Parser;
use super::vertices::Numbers;
use crate::kernel::scalar::{Real, decimal_prefix, digits};
use crate::mesh::NO_INDEX;
use crate::mesh::schema::{List, MOST_VERTICES, Shape};
use crate::text::fields::{offset_in, trim_start};
use crate::text::lines::{Cursor, line_end_length};

const LONGEST_PLAIN_LINE: usize = 1024;
const MOST_CORNERS: usize = 4;

#[inline(always)]
fn is_at_line_end(rest: &[u8]) -> bool {
    matches!(rest, [b'\n' | b'\r', ..])
}

/// Moves past the blanks after a field. `None` if the field goes on.
#[inline(always)]
fn end_field(rest: &mut &[u8]) -> Option<()> {
    match *rest {
        [b' ' | b'\t', after @ ..] => *rest = trim_start(after),
        _ => is_at_line_end(rest).then_some(())?,
    }
    Some(())
}

#[inline(always)]
fn number<F: Real>(rest: &mut &[u8]) -> Option<F> {
    let (value, length) = decimal_prefix::<F>(rest)?;
    *rest = &rest[length..];
    end_field(rest).and(value.into().is_finite().then_some(value))
}

/// The magnitude of an index that has the given sign.
#[inline(always)]
fn magnitude(rest: &mut &[u8], negative: bool) -> Option<u32> {
    let (text, mut value) = (if negative { rest.strip_prefix(b"-")? } else { *rest }, 0);
    let length = digits(text, 0, &mut value);
    *rest = &text[length..];
    (length <= 16 && (1..=MOST_VERTICES).contains(&value)).then_some(value as u32)
}

/// A corner's magnitudes, with 0 for those that it lacks.
#[inline(always)]
fn corner(rest: &mut &[u8], negative: bool) -> Option<[u32; 3]> {
    let mut magnitudes = [magnitude(rest, negative)?, 0, 0];
    if let [b'/', after @ ..] = *rest {
        *rest = after;
        if !rest.starts_with(b"/") {
            magnitudes[1] = magnitude(rest, negative)?;
        }
        if let [b'/', after @ ..] = *rest {
            *rest = after;
            magnitudes[2] = magnitude(rest, negative)?;
        }
    }
    end_field(rest).map(|()| magnitudes)
}

impl Parser<'_> {
    /// Reads the line at `cursor` and moves past it, or changes nothing.
    #[inline(always)]
    pub(super) fn read_plain(&mut self, cursor: &mut Cursor) -> Option<()> {
        let text = &self.text[cursor.offset..];
        self.line = cursor.line + 1;
        let rest = match &text[..text.len().min(LONGEST_PLAIN_LINE)] {
            [b'f', b' ', rest @ ..] => self.read_plain_face(trim_start(rest)),
            [b'v', b' ', rest @ ..] => self.read_plain_vertex(List::Position, trim_start(rest)),
            [b'v', b't', b' ', rest @ ..] => self.read_plain_vertex(List::Texcoord, trim_start(rest)),
            [b'v', b'n', b' ', rest @ ..] => self.read_plain_vertex(List::Normal, trim_start(rest)),
            _ => None,
        }?;
        let end = offset_in(self.text, rest);
        *cursor = Cursor { offset: end + line_end_length(&self.text[end..]), line: self.line };
        Some(())
    }

    /// Returns the text from the line end on.
    #[inline(always)]
    fn read_plain_vertex<'t>(&mut self, list: List, mut rest: &'t [u8]) -> Option<&'t [u8]> {
        let (mut numbers, wide_count) = (Numbers::default(), self.wide_count(list));
        while !is_at_line_end(rest) {
            match numbers.count < wide_count {
                true => numbers.wide[numbers.count] = number(&mut rest)?,
                false => *numbers.narrow.get_mut(numbers.count)? = number(&mut rest)?,
            }
            numbers.count += 1;
        }
        numbers.fit(list).then_some(())?;
        self.keep_vertex(list, &mut numbers);
        Some(rest)
    }

    #[inline(always)]
    fn read_plain_face<'t>(&mut self, mut rest: &'t [u8]) -> Option<&'t [u8]> {
        // A second parse looks for indices that are out of range.
        (self.context.earlier.is_none() && self.context.total_positions.is_none()).then_some(())?;
        let (negative, mut corners, mut size) = (rest.starts_with(b"-"), [[0; 3]; MOST_CORNERS], 0);
        let form = |corner: [u32; 3]| (corner[1] > 0, corner[2] > 0);
        while !is_at_line_end(rest) {
            *corners.get_mut(size)? = corner(&mut rest, negative)?;
            (form(corners[size]) == form(corners[0])).then_some(())?;
            size += 1;
        }
        (size >= 3).then_some(())?;
        let first = self.part.elements[Shape::Face as usize].corners();
        for list in List::ALL {
            if corners[0][list as usize] > 0 {
                self.push_plain_indices(list, first, &corners[..size], negative);
            }
        }
        let faces = &mut self.part.elements[Shape::Face as usize];
        faces.sizes.push(size as u32);
        faces.lines.push(self.line);
        Some(rest)
    }

    #[inline(always)]
    fn push_plain_indices(&mut self, list: List, first: usize, corners: &[[u32; 3]], negative: bool) {
        let (slot, own, mut highest) = (list as usize, if negative { self.part.count(list) as u32 } else { 0 }, 0);
        let (faces, demands) = (&mut self.part.elements[Shape::Face as usize], &mut self.part.demands);
        let target = &mut faces.indices[slot];
        while target.len() < first {
            target.push(NO_INDEX);
        }
        for corner in corners {
            highest = highest.max(corner[slot]);
            target.push(if negative { own.wrapping_sub(corner[slot]) } else { corner[slot] - 1 });
        }
        if negative {
            demands.earlier[slot] = demands.earlier[slot].max(highest.saturating_sub(own).into());
            faces.note_relative(slot, first..first + corners.len());
        } else {
            demands.total[slot] = demands.total[slot].max(highest.into());
        }
    }
}
