//! Turns any range of a primitive's points, lines, strips or fans into separate elements.

use std::ops::Range;

use super::accessor::Accessor;
use super::damaged;
use crate::diagnostics::error::Result;
use crate::mesh::schema::Shape;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum DrawMode {
    Points,
    Lines,
    LineLoop,
    LineStrip,
    Triangles,
    TriangleStrip,
    TriangleFan,
}

impl DrawMode {
    pub fn from_code(code: usize) -> Result<Self> {
        use DrawMode::{LineLoop, LineStrip, Lines, Points, TriangleFan, TriangleStrip, Triangles};
        let modes = [Points, Lines, LineLoop, LineStrip, Triangles, TriangleStrip, TriangleFan];
        modes.get(code).copied().ok_or_else(|| damaged(format!("its mode {code} is unknown")))
    }

    pub fn shape(self) -> Shape {
        match self {
            Self::Points => Shape::Point,
            Self::Lines | Self::LineLoop | Self::LineStrip => Shape::Line,
            Self::Triangles | Self::TriangleStrip | Self::TriangleFan => Shape::Face,
        }
    }
}

/// How a primitive joins its vertices.
pub(super) struct Connectivity {
    pub mode: DrawMode,
    /// Without them, the vertices are taken in order.
    pub indices: Option<Accessor>,
    /// The number of indices, or else of vertices.
    pub length: usize,
}

impl Connectivity {
    pub fn element_count(&self) -> usize {
        match self.mode {
            DrawMode::Points | DrawMode::Lines | DrawMode::Triangles => self.length / self.mode.shape().least_corners(),
            DrawMode::LineLoop if self.length > 2 => self.length,
            DrawMode::LineLoop | DrawMode::LineStrip => self.length.saturating_sub(1),
            DrawMode::TriangleStrip | DrawMode::TriangleFan => self.length.saturating_sub(2),
        }
    }

    /// Whether it ends inside a line or a triangle.
    pub fn is_short(&self) -> bool {
        let corners = self.mode.shape().least_corners();
        match self.mode {
            DrawMode::Lines | DrawMode::Triangles => !self.length.is_multiple_of(corners),
            _ => (1..corners).contains(&self.length),
        }
    }

    fn append_indices(&self, range: Range<usize>, list: &mut Vec<u32>) {
        let known = list.len();
        match &self.indices {
            Some(indices) => {
                list.resize(known + range.len(), 0);
                indices.read_indices(range.start, &mut list[known..]);
            }
            None => list.extend(range.map(|vertex| vertex as u32)),
        }
    }

    /// Replaces `corners` with those of these elements.
    pub fn read(&self, elements: Range<usize>, corners: &mut Vec<u32>) {
        let Range { start, end } = elements;
        let width = self.mode.shape().least_corners();
        corners.clear();
        let mut run = Vec::new();
        match self.mode {
            DrawMode::Points | DrawMode::Lines | DrawMode::Triangles => {
                self.append_indices(width * start..width * end, corners);
            }
            DrawMode::LineLoop | DrawMode::LineStrip => {
                self.append_indices(start..self.length.min(end + 1), &mut run);
                if end == self.length {
                    self.append_indices(0..1, &mut run);
                }
                corners.extend(run.windows(2).flatten());
            }
            DrawMode::TriangleStrip => {
                self.append_indices(start..end + 2, &mut run);
                for (number, window) in (start..).zip(run.windows(3)) {
                    let [a, b, c] = [window[0], window[1 + number % 2], window[2 - number % 2]];
                    // A repeated index only joins one strip to the next.
                    if a != b && b != c && a != c {
                        corners.extend([a, b, c]);
                    }
                }
            }
            DrawMode::TriangleFan => {
                self.append_indices(0..1, &mut run);
                self.append_indices(start + 1..end + 2, &mut run);
                corners.extend(run[1..].windows(2).flat_map(|pair| [pair[0], pair[1], run[0]]));
            }
        }
    }
}
