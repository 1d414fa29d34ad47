//! The vector path: sorts the tokens of ordinary lines into queues, and converts each queue at once.
//!
//! It knows the common forms only, and declines anything else for the scalar grammar to read.

use super::parser::{Parser, is_label_or_comment};
use super::part::{Demands, ElementsMark};
use super::vertices::LARGE_COORDINATE;
use crate::error::Result;
use crate::kernel::floats;
use crate::kernel::integers::{self, Pattern};
use crate::kernel::scan::Grammar;
use crate::kernel::simd::{Simd, Token};
use crate::kernel::window::{Queue, TOKEN_CAPACITY, Window};
use crate::mesh::schema::{ArrayId, List, MOST_VERTICES, Shape};
use crate::mesh::{Label, NO_INDEX, Precision};
use crate::text::lines::Cursor;
use crate::warning::WarningKind;

/// The lines in a queue all have one form. A line of another form ends the batch.
#[derive(Default)]
pub(super) struct Queues {
    positions: Queue,
    colors: Queue,
    /// Weights or alphas.
    fourths: Queue,
    position_width: usize,
    texcoords: Queue,
    depths: Queue,
    normals: Queue,
    indices: Queue,
    pattern: Pattern,
    /// For each face, its number of indices and its line within the window.
    faces: Queue,
    pub face_count: usize,
    /// For each stretch of negative indices, where it starts in `indices` and the counts that it is relative to.
    anchors: Vec<(usize, [u32; 3])>,
    first_line: u32,
    magnitudes: Vec<u32>,
    unshifted: Vec<f64>,
}

impl Queues {
    pub fn clear(&mut self) {
        let vertices = [&mut self.positions, &mut self.colors, &mut self.fourths, &mut self.normals];
        vertices
            .into_iter()
            .chain([&mut self.texcoords, &mut self.depths, &mut self.indices])
            .for_each(|queue| queue.len = 0);
        self.face_count = 0;
        self.anchors.clear();
    }
}

pub(super) struct Mark {
    floats: [usize; 7],
    wide: usize,
    faces: ElementsMark,
    labels: usize,
    demands: Demands,
}

/// The lines of a window.
#[derive(Clone, Copy)]
struct Lines<'a> {
    window: &'a Window,
    ranks: &'a [u16],
    tokens: &'a [Token; TOKEN_CAPACITY],
}

/// A line's first token and its number of tokens.
#[derive(Clone, Copy)]
struct Line {
    first: usize,
    count: usize,
}

impl Lines<'_> {
    /// The line, and its first four bytes.
    #[inline(always)]
    fn get<S: Simd>(self, simd: S, index: usize) -> Option<(Line, [u8; 4])> {
        let (end, first) = (usize::from(*self.ranks.get(index + 1)?), usize::from(self.ranks[index]));
        let start = self.tokens[first][0];
        self.window.prefetch(simd, start);
        Some((Line { first, count: end - first }, *self.window.bytes(start, 0)))
    }

    /// The form of a face, going by its first corner. Conversion checks the others.
    #[inline(always)]
    fn pattern(self, Line { first, .. }: Line) -> Pattern {
        let ([start, end], [_, next_end]) = (self.tokens[first + 1], self.tokens[first + 2]);
        let slashes: &[u8] = match (self.window.bytes::<2>(end, 0), self.window.bytes::<1>(next_end, 0)) {
            (b"//", _) => &[0, 2],
            ([b'/', _], b"/") => &[0, 1, 1],
            ([b'/', _], _) => &[0, 1],
            _ => &[0],
        };
        Pattern { slashes, negative: self.window.bytes(start, 0) == b"-" }
    }
}

impl Grammar for Parser<'_> {
    type Mark = Mark;

    fn statement(&mut self, cursor: &mut Cursor) -> Result<()> {
        self.read_statement(cursor)
    }

    #[inline(always)]
    fn queue<S: Simd>(&mut self, simd: S, window: &Window, from: usize, origin: Cursor) -> usize {
        let lines = Lines { window, ranks: window.ranks(), tokens: window.tokens() };
        let mut index = from;
        self.queues.first_line = origin.line + 1;
        while let Some((line, head)) = lines.get(simd, index) {
            let queues = &mut *self.queues;
            let (numbers, first) = (line.count.wrapping_sub(1), line.first + 1);
            let taken = match head {
                _ if line.count == 0 => 1,
                [b'v', b' ' | b'\t', ..] => queues.queue_positions(simd, lines, index, line),
                [b'v', b'n', b' ' | b'\t', _] if numbers == 3 => {
                    queues.normals.push::<4>(lines.tokens, first, 3);
                    1
                }
                [b'v', b't', b' ' | b'\t', _] if numbers == 2 && queues.depths.len == 0 => {
                    queues.texcoords.push::<2>(lines.tokens, first, 2);
                    1
                }
                [b'v', b't', b' ' | b'\t', _] if numbers == 3 && 2 * queues.depths.len == queues.texcoords.len => {
                    queues.texcoords.push::<2>(lines.tokens, first, 2);
                    queues.depths.push::<1>(lines.tokens, first + 2, 1);
                    1
                }
                [b'f', b' ' | b'\t', ..] if numbers >= 3 => self.queue_faces(simd, lines, index, line),
                [b'g' | b's' | b'o', b' ', ..] | [b'u', b's', b'e', b'm'] if numbers == 1 => {
                    self.take_label(lines, index, line, origin)
                }
                [b'#', b' ' | b'\r' | b'\n', ..] => 1,
                _ => 0,
            };
            if taken == 0 {
                break;
            }
            index += taken;
        }
        index
    }

    fn can_overtake(text: &[u8]) -> bool {
        is_label_or_comment(text)
    }

    fn flush<S: Simd>(&mut self, simd: S, window: &Window) -> Option<usize> {
        let (positions, texcoords) = (self.part.count(List::Position), self.part.count(List::Texcoord));
        let (mut fallbacks, large) = self.flush_positions(simd, window)?;
        let (part, queues) = (&mut *self.part, &*self.queues);
        fallbacks += floats::convert(simd, window, &queues.texcoords, &mut part.texcoords)?;
        fallbacks += floats::convert(simd, window, &queues.normals, &mut part.normals)?;
        let fourth = if queues.position_width == 4 { ArrayId::Weights } else { ArrayId::Alphas };
        let companions = [(&queues.colors, ArrayId::Colors, positions), (&queues.fourths, fourth, positions)];
        for (queue, id, row) in companions.into_iter().chain([(&queues.depths, ArrayId::TexcoordDepths, texcoords)]) {
            if queue.len > 0 {
                fallbacks += floats::convert(simd, window, queue, part.padded(id, row))?;
            }
        }
        self.flush_faces(simd, window)?;
        self.part.warnings.add_many(WarningKind::LargeCoordinate, large, None, String::new);
        self.queues.clear();
        Some(fallbacks)
    }

    fn mark(&self) -> Mark {
        let part = &*self.part;
        let floats =
            [&part.narrow, &part.texcoords, &part.normals, &part.colors, &part.alphas, &part.weights, &part.depths];
        let (faces, labels) = (part.elements[Shape::Face as usize].mark(), part.labels.mark());
        Mark { floats: floats.map(Vec::len), wide: part.wide.len(), faces, labels, demands: part.demands }
    }

    fn rewind(&mut self, mark: &Mark) {
        let part = &mut *self.part;
        let floats = [&mut part.narrow, &mut part.texcoords, &mut part.normals, &mut part.colors];
        let floats = floats.into_iter().chain([&mut part.alphas, &mut part.weights, &mut part.depths]);
        floats.zip(mark.floats).for_each(|(array, length)| array.truncate(length));
        part.wide.truncate(mark.wide);
        part.elements[Shape::Face as usize].rewind(mark.faces);
        part.labels.rewind(mark.labels);
        part.demands = mark.demands;
        self.queues.clear();
    }
}

impl Queues {
    /// Queues a `v` line, and plain ones that follow it. Returns how many.
    #[inline(always)]
    fn queue_positions<S: Simd>(&mut self, simd: S, lines: Lines, from: usize, line: Line) -> usize {
        let (width, first) = (line.count - 1, line.first + 1);
        if width != self.position_width && (self.positions.len > 0 || !matches!(width, 3 | 4 | 6 | 7)) || width == 0 {
            return 0;
        }
        self.position_width = width;
        self.positions.push::<4>(lines.tokens, first, 3);
        if width > 3 {
            self.colors.push::<4>(lines.tokens, first + 3, if width > 4 { 3 } else { 0 });
            self.fourths.push::<1>(lines.tokens, first + width - 1, usize::from(width != 6));
            return 1;
        }
        let (mut index, mut queued) = (from + 1, self.positions.len);
        while let Some((Line { first, count: 4 }, [b'v', b' ', ..])) = lines.get(simd, index) {
            self.positions.put::<4>(queued, lines.tokens, first + 1);
            (index, queued) = (index + 1, queued + 3);
        }
        self.positions.len = queued;
        index - from
    }
}

impl Parser<'_> {
    /// Queues consecutive `f` lines. Returns how many.
    #[inline(always)]
    fn queue_faces<S: Simd>(&mut self, simd: S, lines: Lines, from: usize, mut line: Line) -> usize {
        let (queues, pattern) = (&mut *self.queues, lines.pattern(line));
        if queues.indices.len > 0 && pattern != queues.pattern {
            return 0;
        }
        queues.pattern = pattern;
        if pattern.negative {
            let queued = [queues.positions.len / 3, queues.texcoords.len / 2, queues.normals.len / 3];
            queues.anchors.push((
                queues.indices.len,
                List::ALL.map(|list| (self.part.count(list) + queued[list as usize]) as u32),
            ));
        }
        let (mut index, mut queued, mut faces) = (from, queues.indices.len, queues.face_count);
        loop {
            let count = line.count - 1;
            match count {
                ..=12 => queues.indices.put::<12>(queued, lines.tokens, line.first + 1),
                _ => queues.indices.put_slice(queued, &lines.tokens[line.first + 1..][..count]),
            }
            queues.faces.put::<1>(faces, &[[count as u16, index as u16]], 0);
            (index, queued, faces) = (index + 1, queued + count, faces + 1);
            match lines.get(simd, index) {
                Some((next @ Line { count: 4.., .. }, [b'f', b' ', ..])) => line = next,
                _ => break,
            }
        }
        (queues.indices.len, queues.face_count) = (queued, faces);
        index - from
    }

    /// Reads a label whose name is one token. Some exporters write one for every face.
    #[inline(always)]
    fn take_label(&mut self, lines: Lines, index: usize, line: Line, origin: Cursor) -> usize {
        let (keyword, [start, end]) = (lines.tokens[line.first], lines.tokens[line.first + 1]);
        let label = match lines.window.bytes::<7>(keyword[0], 0) {
            _ if end - start == 1 && matches!(lines.window.bytes(start, 0), b"#" | b"\\") => return 0,
            [b'g', ..] => Label::Group,
            [b's', ..] => Label::Smoothing,
            [b'o', ..] => Label::Object,
            b"usemtl " => Label::Material,
            _ => return 0,
        };
        let (offset, counts) = (origin.offset + usize::from(start), self.element_counts());
        self.part.labels.note(label, offset, usize::from(end - start), counts, origin.line + 1 + index as u32);
        1
    }

    /// Returns the number of scalar fallbacks, and of positions that earn the precision warning.
    fn flush_positions<S: Simd>(&mut self, simd: S, window: &Window) -> Option<(usize, u64)> {
        let (part, queues) = (&mut *self.part, &mut *self.queues);
        let (start, queue) = (part.narrow.len(), &queues.positions);
        let fallbacks = match (self.context.origin, self.context.precision) {
            (None, Precision::F32) => floats::convert(simd, window, queue, &mut part.narrow)?,
            (None, Precision::F64) => floats::convert(simd, window, queue, &mut part.wide)?,
            (Some(origin), precision) => {
                queues.unshifted.clear();
                let fallbacks = floats::convert(simd, window, queue, &mut queues.unshifted)?;
                let mut all_finite = true;
                for position in queues.unshifted.as_chunks_mut::<3>().0 {
                    *position = [0, 1, 2].map(|axis| position[axis] - origin[axis]);
                    all_finite &= (position[0] + position[1] + position[2]).is_finite();
                }
                match precision {
                    Precision::F32 => part.narrow.extend(queues.unshifted.iter().map(|&coordinate| coordinate as f32)),
                    Precision::F64 => part.wide.extend_from_slice(&queues.unshifted),
                }
                all_finite.then_some(fallbacks)?
            }
        };
        let added = &part.narrow[start..];
        let magnitude = |coordinate: &f32| coordinate.abs().to_bits() as i32;
        let largest = simd.enter(
            #[inline(always)]
            || added.iter().map(magnitude).fold(0, i32::max),
        );
        if largest < magnitude(&LARGE_COORDINATE) {
            return Some((fallbacks, 0));
        }
        // The scalar grammar words the chunk's first such warning; later ones are only counted.
        part.warnings.get(WarningKind::LargeCoordinate).filter(|_| largest < magnitude(&f32::INFINITY))?;
        let is_large = |position: &&[f32]| position.iter().any(|coordinate| coordinate.abs() >= LARGE_COORDINATE);
        Some((fallbacks, added.chunks_exact(3).filter(is_large).count() as u64))
    }

    fn flush_faces<S: Simd>(&mut self, simd: S, window: &Window) -> Option<()> {
        let queues = &mut *self.queues;
        if queues.face_count == 0 {
            return Some(());
        }
        queues.magnitudes.resize(TOKEN_CAPACITY, 0);
        integers::convert(simd, window, &queues.indices, queues.pattern, &mut queues.magnitudes).then_some(())?;
        simd.enter(
            #[inline(always)]
            || match self.queues.pattern.slashes {
                [0] => self.store_faces([List::Position]),
                [0, 1] => self.store_faces([List::Position, List::Texcoord]),
                [0, 2] => self.store_faces([List::Position, List::Normal]),
                _ => self.store_faces(List::ALL),
            },
        )
    }

    /// Deals the converted indices out to `lists`, one each in turn.
    #[inline(always)]
    fn store_faces<const STRIDE: usize>(&mut self, lists: [List; STRIDE]) -> Option<()> {
        let (queues, demands) = (&*self.queues, &mut self.part.demands);
        let (elements, faces) = (&mut self.part.elements[Shape::Face as usize], queues.faces.first(queues.face_count));
        let is_whole = |&[count, _]: &Token| (count % STRIDE as u16 == 0) & (count >= 3 * STRIDE as u16);
        faces.iter().fold(true, |all, face| all & is_whole(face)).then_some(())?;
        elements.sizes.extend(faces.iter().map(|&[count, _]| u32::from(count / STRIDE as u16)));
        elements.lines.extend(faces.iter().map(|&[_, line]| queues.first_line + u32::from(line)));

        let (first, corners) = (elements.corners(), queues.magnitudes[..queues.indices.len].as_chunks::<STRIDE>().0);
        for (place, list) in lists.into_iter().enumerate() {
            let (list, target) = (list as usize, &mut elements.indices[list as usize]);
            target.resize(first, NO_INDEX);
            target.extend(corners.iter().map(|corner| corner[place].wrapping_sub(1)));
            // An index of zero has wrapped to the top.
            let highest = |indices: &[u32]| u64::from(indices.iter().copied().fold(0, u32::max)) + 1;
            let added = &mut target[first..];
            let needed = Some(highest(added)).filter(|&needed| needed <= MOST_VERTICES)?;
            if !queues.pattern.negative {
                demands.total[list] = demands.total[list].max(needed);
                continue;
            }
            let mut end = added.len();
            for &(start, counts) in queues.anchors.iter().rev() {
                let stretch = &mut added[start / STRIDE..end];
                demands.earlier[list] = demands.earlier[list].max(highest(stretch).saturating_sub(counts[list].into()));
                stretch.iter_mut().for_each(|index| *index = counts[list].wrapping_add(!*index));
                end = start / STRIDE;
            }
            elements.note_relative(list, first..first + corners.len());
        }
        Some(())
    }
}
