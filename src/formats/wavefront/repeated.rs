//! Reads runs of vertices or faces that are spelled alike.
//!
//! The scalar path reads a run's first line, and so vouches for the form of them all.

use std::ops::Range;

use super::parser::Parser;
use super::queued::highest;
use crate::diagnostics::warning::WarningKind;
use crate::kernel::repeats::{Field, Run, repeated_line};
use crate::kernel::simd::Simd;
use crate::mesh::Precision;
use crate::mesh::schema::{List, MOST_VERTICES, Shape};
use crate::text::fields::offset_in;
use crate::text::lines::Cursor;

/// A run's first line.
struct Pattern {
    line: Range<usize>,
    fields: [Field; 12],
    count: usize,
}

impl Pattern {
    fn new(line: Range<usize>, fields: impl Iterator<Item = Option<Field>>) -> Option<Self> {
        let mut pattern = Self { line, fields: Default::default(), count: 0 };
        for field in fields {
            *pattern.fields.get_mut(pattern.count)? = field?;
            pattern.count += 1;
        }
        Some(pattern)
    }
}

impl Parser<'_> {
    /// Reads the run that starts at `cursor`. `None` if there is none, though its first line may have been read.
    pub(super) fn read_run<S: Simd>(&mut self, simd: S, cursor: &mut Cursor) -> Option<()> {
        let line = repeated_line(simd, self.text, cursor.offset)?;
        let range = cursor.offset..cursor.offset + line.len();
        let numbers = line.split(|byte| b" \t\r\n/".contains(byte)).filter(|word| !word.is_empty()).skip(1);
        let pattern = match line[0] {
            b'f' if !line.contains(&b'-') => Pattern::new(
                range,
                numbers.map(|digits| {
                    let start = offset_in(line, digits);
                    Field::integer(start..start + digits.len())
                }),
            ),
            b'v' => Pattern::new(range, numbers.map(|number| Field::decimal(number, offset_in(line, number)))),
            _ => None,
        }?;
        self.read_plain(cursor)?;
        (cursor.offset == pattern.line.end).then_some(())?;
        let slashes = line.iter().filter(|&&byte| byte == b'/').count();
        use List::*;
        match line {
            [b'v', ..] => self.read_vertex_run(simd, &pattern, line[1], cursor),
            _ if slashes == 0 => self.read_face_run(simd, &pattern, [Position], cursor),
            _ if slashes == pattern.count => self.read_face_run(simd, &pattern, [Position, Normal], cursor),
            _ if 2 * slashes == pattern.count => self.read_face_run(simd, &pattern, [Position, Texcoord], cursor),
            _ => self.read_face_run(simd, &pattern, [Position, Texcoord, Normal], cursor),
        }
        (cursor.offset > pattern.line.end).then_some(())
    }

    fn read_face_run<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        pattern: &Pattern,
        lists: [List; N],
        cursor: &mut Cursor,
    ) {
        let (size, slots) = (pattern.count / N, lists.map(|list| list as usize));
        let mut run =
            Run::<N>::new(self.text, pattern.line.clone(), size, |list, corner| pattern.fields[corner * N + list]);
        let (faces, demands) = (&mut self.part.elements[Shape::Face as usize], &mut self.part.demands);
        loop {
            let (mark, first) = (faces.mark(), faces.corners());
            let lines = run.indices(simd, faces.indices.get_disjoint_mut(slots).expect("the lists differ"));
            let needed = slots.map(|slot| {
                simd.enter(
                    #[inline(always)]
                    || highest(&faces.indices[slot][first..]),
                )
            });
            if lines == 0 || needed.iter().any(|&needed| needed > MOST_VERTICES) {
                return faces.rewind(mark);
            }
            slots.iter().zip(needed).for_each(|(&slot, needed)| demands.total[slot] = demands.total[slot].max(needed));
            faces.sizes.resize(faces.sizes.len() + lines, size as u32);
            faces.lines.extend(cursor.line + 1..cursor.line + 1 + lines as u32);
            *cursor = Cursor { offset: run.start, line: cursor.line + lines as u32 };
        }
    }

    /// `kind` is the second byte of the keyword.
    fn read_vertex_run<S: Simd>(&mut self, simd: S, pattern: &Pattern, kind: u8, cursor: &mut Cursor) {
        let width = pattern.count;
        if !matches!((kind, width), (b't', 2) | (b'n' | b' ', 3)) || (kind == b' ' && self.context.origin.is_some()) {
            return;
        }
        let mut run = Run::<1>::new(self.text, pattern.line.clone(), width, |_, place| pattern.fields[place]);
        loop {
            let (first, part) = (self.part.narrow.len(), &mut *self.part);
            let lines = match (kind, self.context.precision) {
                (b't', _) => run.decimals(simd, [&mut part.texcoords]),
                (b'n', _) => run.decimals(simd, [&mut part.normals]),
                (_, Precision::F32) => run.decimals(simd, [&mut part.narrow]),
                (_, Precision::F64) => run.decimals(simd, [&mut part.wide]),
            };
            let Some(large) = self.count_large(simd, first).filter(|_| lines > 0) else {
                return self.part.narrow.truncate(first);
            };
            self.part.warnings.add_many(WarningKind::LargeCoordinate, large, None, String::new);
            *cursor = Cursor { offset: run.start, line: cursor.line + lines as u32 };
        }
    }
}
