//! The faces, lines or points of one part.

use std::ops::Range;

use crate::exec::storage::growing::Growing;
use crate::mesh::NO_INDEX;
use crate::mesh::schema::Shape;

/// The most corners that a face may have. A face is held in memory while it is read, and a tiny compressed file could
/// hold a huge one.
pub(crate) const MOST_CORNERS: usize = 1 << 22;

pub(crate) fn too_many_corners_message(noun: &str, corners: u64) -> String {
    format!("a {noun} has {corners} corners, more than the limit of {MOST_CORNERS}")
}

pub(crate) struct PartElements {
    least_corners: u32,
    count: usize,
    /// The corners of each element. It stays empty while all have the least number, as triangles do.
    sizes: Growing<u32>,
    /// Pairs of an element and its line, for each element that is not on the line after the one before it. They give
    /// the line for an index that later proves to be out of range.
    lines: Vec<[u32; 2]>,
    /// The indices into each [`List`](crate::mesh::schema::List). Those of texture coordinates and normals stay empty
    /// until a corner has one.
    pub indices: [Growing<u32>; 3],
    /// The corners whose index counts from the start of the chunk instead of the file. An index before the chunk wraps
    /// around.
    pub(super) relative: [Vec<Range<u32>>; 3],
    /// For each list, whether its indices equal the position indices. [`Self::finalize`] sets this.
    pub(super) repeats: [bool; 3],
}

/// A state of a [`PartElements`] that it can be rewound to.
#[derive(Clone, Copy, Default)]
pub(crate) struct ElementsMark {
    count: usize,
    indices: [usize; 3],
}

impl PartElements {
    pub(super) fn new(shape: Shape) -> Self {
        Self {
            least_corners: shape.least_corners() as u32,
            count: 0,
            sizes: Growing::default(),
            lines: Vec::new(),
            indices: Default::default(),
            relative: Default::default(),
            repeats: [false; 3],
        }
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.count
    }

    #[inline(always)]
    pub fn corners(&self) -> usize {
        self.indices[0].len()
    }

    /// Counts `count` more elements of `size` corners. The caller adds their indices.
    #[inline(always)]
    pub fn add(&mut self, size: u32, count: usize) {
        if size != self.least_corners || !self.sizes.is_empty() {
            self.sizes.pad(self.count, self.least_corners);
            self.sizes.lengthen(count).fill(size);
        }
        self.count += count;
    }

    /// Like [`Self::add`], for elements of different `sizes`, whose sum is `corners`.
    #[inline(always)]
    pub fn add_sizes(&mut self, sizes: &[u8], corners: usize) {
        if corners != self.least_corners as usize * sizes.len() || !self.sizes.is_empty() {
            self.sizes.pad(self.count, self.least_corners);
            self.sizes.lengthen(sizes.len()).iter_mut().zip(sizes).for_each(|(slot, &size)| *slot = size.into());
        }
        self.count += sizes.len();
    }

    /// Records that the elements from `first` on are on consecutive lines, from `line` on. Calls must come in the order
    /// of the elements.
    #[inline(always)]
    pub fn note_line(&mut self, first: usize, line: u32) {
        let first = first as u32;
        match self.lines.last_mut() {
            Some([known_first, known]) if *known_first == first => *known = line,
            Some(&mut [known_first, known]) if known + (first - known_first) == line => {}
            _ => self.lines.push([first, line]),
        }
    }

    /// Counts one more element, which stands on `line`.
    #[inline(always)]
    pub fn add_at_line(&mut self, size: u32, line: u32) {
        self.note_line(self.count, line);
        self.add(size, 1);
    }

    #[inline(always)]
    pub fn note_relative(&mut self, list: usize, corners: Range<usize>) {
        match self.relative[list].last_mut() {
            Some(last) if last.end as usize == corners.start => last.end = corners.end as u32,
            _ => self.relative[list].push(corners.start as u32..corners.end as u32),
        }
    }

    #[inline]
    pub fn mark(&self) -> ElementsMark {
        ElementsMark { count: self.count, indices: self.indices.each_ref().map(Growing::len) }
    }

    pub fn rewind(&mut self, mark: ElementsMark) {
        self.count = mark.count;
        self.sizes.truncate(mark.count);
        self.lines.truncate(self.lines.partition_point(|&[first, _]| (first as usize) < mark.count));
        for ((indices, relative), length) in self.indices.iter_mut().zip(&mut self.relative).zip(mark.indices) {
            indices.truncate(length);
            relative.truncate(relative.partition_point(|range| (range.start as usize) < length));
            if let Some(last) = relative.last_mut() {
                last.end = last.end.min(length as u32);
            }
        }
    }

    /// Pads each list of indices that is in use to one index for each corner.
    pub(super) fn finalize(&mut self) {
        let corners = self.corners();
        for list in 1..3 {
            if !self.indices[list].is_empty() {
                self.indices[list].pad(corners, NO_INDEX);
            }
            self.repeats[list] = self.relative[0].is_empty()
                && self.relative[list].is_empty()
                && *self.indices[list] == *self.indices[0];
        }
    }

    /// The corners of each element, or nothing if all have the least number.
    pub(super) fn sizes(&self) -> &[u32] {
        if self.corners() > self.least_corners as usize * self.count { &self.sizes } else { &[] }
    }

    /// The size and the line of each element.
    pub(super) fn sizes_and_lines(&self) -> impl Iterator<Item = (u32, u32)> {
        let mut starts = self.lines.iter().peekable();
        (0..self.count).scan(0, move |line, element| {
            *line = starts.next_if(|start| start[0] as usize == element).map_or(*line + 1, |start| start[1]);
            Some((self.sizes.get(element).copied().unwrap_or(self.least_corners), *line))
        })
    }
}
