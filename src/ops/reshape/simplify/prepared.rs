//! Prepares a patch for simplifying: builds its topology, closes its gaps, and decides whether to lock its border.

use super::collapse::{Collapser, Deviation, DistanceCheck, ErrorLimits};
use super::gaps::{GapLimits, closed};
use super::patch::{Patch, VertexFormat};
use super::topology::Topology;

/// A patch that is simplified in one go: a cell, part of a cell, or the whole surface.
pub(super) struct PreparedPatch<'a> {
    format: &'a VertexFormat,
    patch: Patch,
    is_border_locked: bool,
    /// The width of the widest gap that was closed.
    gap: f64,
    /// The topology that the search for gaps built, which the first collapser can reuse.
    topology: Option<Topology>,
}

/// How much of the surface a patch covers.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Coverage {
    Whole,
    Cell,
    /// Some of the cell's locks arrived with its other parts, so this part's whole border is locked.
    PartOfCell,
}

impl<'a> PreparedPatch<'a> {
    pub fn new(patch: Patch, format: &'a VertexFormat, coverage: Coverage, gaps: GapLimits) -> Self {
        let topology = Topology::new(&patch, format);
        if coverage == Coverage::PartOfCell {
            return Self { format, patch, is_border_locked: true, gap: 0.0, topology: Some(topology) };
        }
        match closed(&patch, format, &topology, gaps) {
            None => Self { format, patch, is_border_locked: false, gap: 0.0, topology: Some(topology) },
            // A gap between two cells stays open until a later round, which can close it only if neither side has
            // moved.
            Some((patch, gap)) => {
                Self { format, patch, is_border_locked: coverage == Coverage::Cell, gap, topology: None }
            }
        }
    }

    pub fn triangles(&self) -> usize {
        self.patch.triangles()
    }

    pub fn gap(&self) -> f64 {
        self.gap
    }

    pub fn collapser(&mut self, limits: ErrorLimits, distance_check: DistanceCheck) -> Collapser<'_> {
        let mut topology = self.topology.take().unwrap_or_else(|| Topology::new(&self.patch, self.format));
        if self.is_border_locked {
            for (is_locked, &is_border) in topology.is_locked.iter_mut().zip(&topology.is_border) {
                *is_locked |= is_border;
            }
        }
        Collapser::new(&self.patch, self.format, topology, limits, distance_check)
    }

    /// Collapses edges until `goal` triangles are left or the limits stop it. If measuring at the end shows that the
    /// surface moved too far, it starts again and measures each collapse.
    pub fn simplified(
        &mut self,
        goal: usize,
        limits: ErrorLimits,
        distance_check: DistanceCheck,
    ) -> (Patch, Deviation) {
        let gap = self.gap;
        let mut collapser = self.collapser(limits, distance_check);
        collapser.collapse_to(goal);
        match collapser.finish() {
            Some((patch, deviation)) => (patch, Deviation { gap, ..deviation }),
            None => self.simplified(goal, limits, DistanceCheck::EachCollapse),
        }
    }
}
