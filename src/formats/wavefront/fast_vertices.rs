//! The fast path for `v`, `vt` and `vn`, in any order.

use super::parser::Parser;
use crate::ingest::{Context, Part};
use crate::kernel::{GroupSyntax, Isa, NumberGroup, Reader};
use crate::mesh::Precision;
use crate::mesh::origin::shifted;
use crate::mesh::schema::{ArrayId, List};
use crate::text::fields::words;
use crate::text::lines::Cursor;

/// The numbers of each kind of line, as the last such line had them.
pub(super) struct VertexGroups {
    position: NumberGroup,
    /// The weight, or the colour, that follows a position.
    second: NumberGroup,
    alpha: NumberGroup,
    texcoord: NumberGroup,
    normal: NumberGroup,
    position_width: usize,
    texcoord_width: usize,
}

fn group(keyword: &str, ends_line: bool) -> NumberGroup {
    NumberGroup::new(GroupSyntax::new(keyword, ends_line))
}

impl Default for VertexGroups {
    fn default() -> Self {
        Self {
            position: group("v", true),
            second: group("", true),
            alpha: group("", true),
            texcoord: group("vt", true),
            normal: group("vn", true),
            position_width: 3,
            texcoord_width: 2,
        }
    }
}

impl VertexGroups {
    /// Expects lines with as many numbers as `line` from now on. It returns false if that changes nothing.
    #[cold]
    fn adapt_to(&mut self, line: &[u8]) -> bool {
        let mut fields = words(line.trim_ascii_end()).take_while(|field| !field.starts_with(b"#"));
        match (fields.next(), fields.count()) {
            (Some(b"v"), width @ (3 | 4 | 6 | 7)) if width != self.position_width => {
                (self.position, self.second) = (group("v", width == 3), group("", width != 7));
                self.position_width = width;
            }
            (Some(b"vt"), width @ (2 | 3)) if width != self.texcoord_width => {
                (self.texcoord, self.texcoord_width) = (group("vt", true), width);
            }
            _ => return false,
        }
        true
    }
}

impl Parser<'_> {
    /// Reads a run of lines that start with `v`, after `indent` blanks.
    #[inline(always)]
    pub(super) fn vertex_lines<I: Isa>(&mut self, reader: Reader<I>, cursor: Cursor, indent: usize) -> Option<Cursor> {
        loop {
            let (groups, part, context) = (&mut self.expected.vertices, &mut *self.part, &self.context);
            let next = match context.is_wide() {
                false => read_run::<I, false>(Lines { groups, part, context }, reader, cursor, indent),
                true => read_run::<I, true>(Lines { groups, part, context }, reader, cursor, indent),
            };
            if next.line != cursor.line
                || !groups.adapt_to(&reader.text[cursor.offset..reader.pass_line(cursor.offset)?])
            {
                return Some(next);
            }
        }
    }
}

/// `IS_WIDE` says whether positions are read in f64.
#[inline(always)]
fn read_run<I: Isa, const IS_WIDE: bool>(
    mut lines: Lines,
    reader: Reader<I>,
    mut cursor: Cursor,
    indent: usize,
) -> Cursor {
    reader.isa.enter(
        #[inline(always)]
        move || {
            loop {
                let next = match reader.peek(cursor.offset + indent) {
                    Some(b"v " | b"v\t") => lines.position_line::<I, IS_WIDE>(reader, cursor.offset),
                    Some(b"vn") => lines.normal_line(reader, cursor.offset),
                    Some(b"vt") => lines.texcoord_line(reader, cursor.offset),
                    _ => None,
                };
                let Some(next) = next else { return cursor };
                cursor = cursor.next_at(next);
            }
        },
    )
}

/// What reading a line needs. Each method for a line returns where the next starts, or keeps nothing of it.
struct Lines<'a> {
    groups: &'a mut VertexGroups,
    part: &'a mut Part,
    context: &'a Context,
}

impl Lines<'_> {
    #[inline(always)]
    fn normal_line<I: Isa>(&mut self, reader: Reader<I>, at: usize) -> Option<usize> {
        let next = reader.numbers::<f32, 3>(at, &mut self.groups.normal, self.part.normals.spare())?;
        self.part.normals.keep_spare(3);
        Some(next)
    }

    #[inline(always)]
    fn texcoord_line<I: Isa>(&mut self, reader: Reader<I>, at: usize) -> Option<usize> {
        let (groups, values) = (&mut *self.groups, self.part.texcoords.spare());
        let next;
        if groups.texcoord_width == 2 {
            next = reader.numbers::<f32, 2>(at, &mut groups.texcoord, values)?;
        } else {
            next = reader.numbers::<f32, 3>(at, &mut groups.texcoord, values)?;
            let depth = values[2];
            // A missing depth is zero too, so a file that has only such needs no array.
            if depth.to_bits() != 0 {
                self.part.padded(ArrayId::TexcoordDepths, self.part.count(List::Texcoord)).push(depth);
            }
        }
        self.part.texcoords.keep_spare(2);
        Some(next)
    }

    #[inline(always)]
    fn position_line<I: Isa, const IS_WIDE: bool>(&mut self, reader: Reader<I>, at: usize) -> Option<usize> {
        let group = &mut self.groups.position;
        let next = match IS_WIDE {
            false => reader.numbers::<f32, 3>(at, group, self.part.narrow.spare())?,
            true => {
                let next = reader.numbers::<f64, 3>(at, group, self.part.wide.spare())?;
                self.shift_spare_position()?;
                next
            }
        };
        let next = match self.groups.position_width {
            3 => next,
            4 => self.weight(reader, next)?,
            _ => self.color(reader, next)?,
        };
        match IS_WIDE && self.context.precision == Precision::F64 {
            false => self.part.narrow.keep_spare(3),
            true => self.part.wide.keep_spare(3),
        }
        Some(next)
    }

    /// Subtracts the origin from a position that was read in f64. Declines one that then needs the grammar's warning.
    #[inline(always)]
    fn shift_spare_position(&mut self) -> Option<()> {
        let Some(origin) = self.context.shift else { return Some(()) };
        let position = self.part.wide.spare::<3>();
        *position = shifted(*position, origin);
        let is_finite = match self.context.precision {
            Precision::F64 => position.iter().all(|coordinate| coordinate.is_finite()),
            Precision::F32 => {
                let narrow = self.part.narrow.spare();
                *narrow = position.map(|coordinate| coordinate as f32);
                narrow.iter().all(|coordinate| coordinate.is_finite())
            }
        };
        if is_finite { Some(()) } else { None }
    }

    #[inline(always)]
    fn weight<I: Isa>(&mut self, reader: Reader<I>, at: usize) -> Option<usize> {
        let mut weight = [0.0; 4];
        let next = reader.numbers::<f32, 1>(at, &mut self.groups.second, &mut weight)?;
        self.part.padded(ArrayId::Weights, self.part.count(List::Position)).push(weight[0]);
        Some(next)
    }

    #[inline(always)]
    fn color<I: Isa>(&mut self, reader: Reader<I>, at: usize) -> Option<usize> {
        let (groups, mut color) = (&mut *self.groups, [0.0; 4]);
        let mut next = reader.numbers::<f32, 3>(at, &mut groups.second, &mut color)?;
        if groups.position_width == 7 {
            let mut alpha = [0.0; 4];
            next = reader.numbers::<f32, 1>(next, &mut groups.alpha, &mut alpha)?;
            self.part.padded(ArrayId::Alphas, self.part.count(List::Position)).push(alpha[0]);
        }
        if self.part.colors.len() < self.part.narrow.len() + self.part.wide.len() {
            self.part.padded(ArrayId::Colors, self.part.count(List::Position));
        }
        *self.part.colors.spare() = color;
        self.part.colors.keep_spare(3);
        Some(next)
    }
}
