//! The vector path: sorts the tokens of ordinary lines into queues, and converts each queue at once.
//!
//! It knows the common forms only, and declines anything else for the scalar grammar to read.

use super::parser::{Parser, is_label_or_comment};
use super::part::{Demands, ElementsMark};
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::WarningKind;
use crate::kernel::floats;
use crate::kernel::integers::{self, Column};
use crate::kernel::scan::Grammar;
use crate::kernel::simd::Simd;
use crate::kernel::window::{Line, Queue, Window};
use crate::mesh::positions::LARGE_COORDINATE;
use crate::mesh::schema::{ArrayId, List, MOST_VERTICES, Shape};
use crate::mesh::{Label, NO_INDEX, Precision};
use crate::text::lines::Cursor;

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
    form: Form,
    /// For each face, its number of indices and its line within the window.
    faces: Queue,
    pub face_count: usize,
    /// For each stretch of negative indices, where it starts in `indices` and the counts that it is relative to.
    anchors: Vec<(usize, [u32; 3])>,
    first_line: u32,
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

/// How the corners of a face are written.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Form {
    has_texcoord: bool,
    has_normal: bool,
    negative: bool,
}

impl Form {
    /// Going by the first corner. Conversion checks the others.
    #[inline(always)]
    fn of(window: &Window, line: Line) -> Self {
        let (text, [_, [start, end], [_, next_end], ..]) = (window.text(), *window.tokens().group(line.first));
        let [first, second] = text.bytes(end, 0).map(|byte: u8| byte == b'/');
        let has_normal = first & (second | (text.bytes(next_end, 0) == b"/"));
        Self { has_texcoord: first & !second, has_normal, negative: text.bytes(start, 0) == b"-" }
    }
}

impl Grammar for Parser<'_> {
    type Mark = Mark;

    #[inline(always)]
    fn statement(&mut self, cursor: &mut Cursor) -> Result<()> {
        if self.read_plain(cursor).is_some() { Ok(()) } else { self.read_statement(cursor) }
    }

    fn run<S: Simd>(&mut self, simd: S, cursor: &mut Cursor) -> bool {
        self.read_run(simd, cursor).is_some()
    }

    #[inline(always)]
    fn queue(&mut self, window: &Window, from: u16, origin: Cursor) -> u16 {
        let mut index = from;
        self.queues.first_line = origin.line + 1;
        while index < window.line_count() {
            let (line, queues) = (window.line(index), &mut *self.queues);
            let numbers = &window.tokens().group(line.first)[1..];
            let next = match window.head::<4>(line) {
                _ if line.count == 0 => index + 1,
                [b'f', b' ' | b'\t', ..] if line.count > 3 => self.queue_faces(window, index, line),
                [b'v', b' ' | b'\t', ..] => queues.queue_positions(window, index, line),
                [b'v', b'n', b' ' | b'\t', _] if line.count == 4 => {
                    queues.normals.push(&numbers[..4], 3);
                    queues.normals.push_run::<3, 3>(window, index + 1, b"vn ")
                }
                [b'v', b't', b' ' | b'\t', _] if line.count == 3 && queues.depths.len == 0 => {
                    queues.texcoords.push(&numbers[..2], 2);
                    queues.texcoords.push_run::<2, 3>(window, index + 1, b"vt ")
                }
                [b'v', b't', b' ' | b'\t', _] if line.count == 4 && 2 * queues.depths.len == queues.texcoords.len => {
                    queues.texcoords.push(&numbers[..2], 2);
                    queues.depths.push(&numbers[2..3], 1);
                    index + 1
                }
                [b'g' | b's' | b'o', b' ', ..] | b"usem" if line.count == 2 => {
                    self.take_label(window, index, line, origin)
                }
                [b'#', b' ' | b'\r' | b'\n', ..] => index + 1,
                _ => index,
            };
            if next == index {
                break;
            }
            index = next;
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
    /// Queues a `v` line, and plain ones that follow it. Like the others, it returns the first line that it left.
    #[inline(always)]
    fn queue_positions(&mut self, window: &Window, index: u16, line: Line) -> u16 {
        let (width, numbers) = (usize::from(line.count - 1), &window.tokens().group(line.first)[1..]);
        if !matches!(width, 3 | 4 | 6 | 7) || (width != self.position_width && self.positions.len > 0) {
            return index;
        }
        self.position_width = width;
        self.positions.push(&numbers[..4], 3);
        match width {
            3 => return self.positions.push_run::<3, 2>(window, index + 1, b"v "),
            4 => self.fourths.push(&numbers[3..4], 1),
            _ => self.colors.push(&numbers[3..7], 3),
        }
        if width == 7 {
            self.fourths.push(&numbers[6..7], 1);
        }
        index + 1
    }
}

impl Parser<'_> {
    /// Queues consecutive `f` lines.
    #[inline(always)]
    fn queue_faces(&mut self, window: &Window, mut index: u16, mut line: Line) -> u16 {
        let (queues, form) = (&mut *self.queues, Form::of(window, line));
        if queues.indices.len > 0 && form != queues.form {
            return index;
        }
        queues.form = form;
        if form.negative {
            let queued = [queues.positions.len / 3, queues.texcoords.len / 2, queues.normals.len / 3];
            let counts = List::ALL.map(|list| (self.part.count(list) + queued[list as usize]) as u32);
            queues.anchors.push((queues.indices.len, counts));
        }
        let (mut queued, mut face_count) = (queues.indices.len as u16, queues.face_count as u16);
        let (indices, faces) = (queues.indices.tokens_mut(), queues.faces.tokens_mut());
        loop {
            let count = line.count - 1;
            match count {
                ..=12 => indices.put(queued, &window.tokens().group(line.first)[1..=12]),
                _ => indices.put(queued, window.tokens().slice(line.first + 1, count)),
            }
            faces.put(face_count, &[[count, index]]);
            (index, queued, face_count) = (index + 1, queued + count, face_count + 1);
            line = window.line(index);
            if line.count < 4 || window.head(line) != b"f " {
                (queues.indices.len, queues.face_count) = (queued.into(), face_count.into());
                return index;
            }
        }
    }

    /// Reads a label whose name is one token. Some exporters write one for every face.
    #[inline(always)]
    fn take_label(&mut self, window: &Window, index: u16, line: Line, origin: Cursor) -> u16 {
        let [start, end] = window.tokens().group(line.first)[1];
        let label = match window.head::<7>(line) {
            _ if end - start == 1 && matches!(window.text().bytes(start, 0), b"#" | b"\\") => return index,
            [b'g', ..] => Label::Group,
            [b's', ..] => Label::Smoothing,
            [b'o', ..] => Label::Object,
            b"usemtl " => Label::Material,
            _ => return index,
        };
        let (offset, counts) = (origin.offset + usize::from(start), self.element_counts());
        self.part.labels.note(label, offset, usize::from(end - start), counts, origin.line + 1 + u32::from(index));
        index + 1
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
        Some((fallbacks, self.count_large(simd, start)?))
    }

    /// The positions, from coordinate `start` on, that earn the precision warning. `None` declines them.
    pub(super) fn count_large<S: Simd>(&self, simd: S, start: usize) -> Option<u64> {
        let added = &self.part.narrow[start..];
        let magnitude = |coordinate: &f32| coordinate.abs().to_bits() as i32;
        let largest = simd.enter(
            #[inline(always)]
            || added.iter().map(magnitude).fold(0, i32::max),
        );
        if largest < magnitude(&LARGE_COORDINATE) {
            return Some(0);
        }
        // The scalar grammar words the chunk's first such warning; later ones are only counted.
        self.part.warnings.get(WarningKind::LargeCoordinate).filter(|_| largest < magnitude(&f32::INFINITY))?;
        let is_large = |position: &&[f32]| position.iter().any(|coordinate| coordinate.abs() >= LARGE_COORDINATE);
        Some(added.chunks_exact(3).filter(is_large).count() as u64)
    }

    fn flush_faces<S: Simd>(&mut self, simd: S, window: &Window) -> Option<()> {
        use List::*;
        match (self.queues.form.has_texcoord, self.queues.form.has_normal) {
            _ if self.queues.face_count == 0 => Some(()),
            (false, false) => self.store_faces(simd, window, [(Position, 0)]),
            (true, false) => self.store_faces(simd, window, [(Position, 0), (Texcoord, 1)]),
            (false, true) => self.store_faces(simd, window, [(Position, 0), (Normal, 2)]),
            (true, true) => self.store_faces(simd, window, [(Position, 0), (Texcoord, 1), (Normal, 1)]),
        }
    }

    /// A corner has an index for each of `lists`, after that many slashes.
    fn store_faces<S: Simd, const STRIDE: usize>(
        &mut self,
        simd: S,
        window: &Window,
        lists: [(List, u8); STRIDE],
    ) -> Option<()> {
        let (queues, demands) = (&*self.queues, &mut self.part.demands);
        let elements = &mut self.part.elements[Shape::Face as usize];
        simd.enter(
            #[inline(always)]
            || {
                let (faces, first_line) = (queues.faces.tokens().slice(0, queues.face_count as u16), queues.first_line);
                let (faces, stride) = (faces.iter().map(|&face| bytemuck::cast::<_, u32>(face)), STRIDE as u32);
                elements.sizes.extend(faces.clone().map(|face| (face & 0xFFFF) / stride));
                elements.lines.extend(faces.map(|face| first_line + (face >> 16)));
                let sizes = &elements.sizes[elements.sizes.len() - queues.face_count..];
                let (least, total) = sizes.iter().fold((3, 0), |(least, total), &size| (size.min(least), total + size));
                (least == 3 && (total * stride) as usize == queues.indices.len).then_some(())
            },
        )?;
        let (first, negative) = (elements.corners(), queues.form.negative);
        for (place, (list, slashes)) in lists.into_iter().enumerate() {
            let (list, target) = (list as usize, &mut elements.indices[list as usize]);
            target.resize(first, NO_INDEX);
            integers::convert(
                simd,
                window,
                &queues.indices,
                Column::<STRIDE> { first: place, slashes, negative, base: 1 },
                target,
            )?;
            let (added, anchors) = (&mut target[first..], &queues.anchors[..]);
            let needed = simd.enter(
                #[inline(always)]
                || highest(added),
            );
            (needed <= MOST_VERTICES).then_some(())?;
            if negative {
                let reach = simd.enter(
                    #[inline(always)]
                    || count_back::<STRIDE>(added, needed, anchors, list),
                );
                demands.earlier[list] = demands.earlier[list].max(reach);
                let end = target.len();
                elements.note_relative(list, first..end);
            } else {
                demands.total[list] = demands.total[list].max(needed);
            }
        }
        Some(())
    }
}

/// The greatest magnitude among indices that count from 0.
#[inline(always)]
pub(super) fn highest(indices: &[u32]) -> u64 {
    u64::from(indices.iter().copied().fold(0, u32::max)) + 1
}

/// Makes negative indices count from the chunk's start. Returns how far they reach before it. `farthest` is their
/// greatest magnitude.
#[inline(always)]
fn count_back<const STRIDE: usize>(
    indices: &mut [u32],
    farthest: u64,
    anchors: &[(usize, [u32; 3])],
    list: usize,
) -> u64 {
    let (mut end, mut reach) = (indices.len(), 0);
    for &(start, counts) in anchors.iter().rev() {
        let stretch = &mut indices[start / STRIDE..end];
        if farthest > counts[list].into() {
            reach = reach.max(highest(stretch).saturating_sub(counts[list].into()));
        }
        stretch.iter_mut().for_each(|index| *index = counts[list].wrapping_add(!*index));
        end = start / STRIDE;
    }
    reach
}
