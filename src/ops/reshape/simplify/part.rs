//! A patch that is simplified in one go: a cell, some of a cell, or the whole surface.

use super::collapse::{Collapser, Deviation, Limits, Measuring};
use super::gaps::{Gaps, closed};
use super::patch::{Form, Patch};
use super::topology::Topology;

pub(super) struct Part<'a> {
    form: &'a Form,
    patch: Patch,
    is_border_locked: bool,
    /// The widest that was closed.
    gap: f64,
    /// Left from the search for gaps, for the first collapser.
    topology: Option<Topology>,
}

/// How much of the surface a patch is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    Whole,
    Cell,
    /// It lacks some of its locks, so its whole border is locked.
    PartOfCell,
}

impl<'a> Part<'a> {
    pub fn new(patch: Patch, form: &'a Form, extent: Extent, gaps: Gaps) -> Self {
        let topology = Topology::new(&patch, form);
        if extent == Extent::PartOfCell {
            return Self { form, patch, is_border_locked: true, gap: 0.0, topology: Some(topology) };
        }
        match closed(&patch, form, &topology, gaps) {
            None => Self { form, patch, is_border_locked: false, gap: 0.0, topology: Some(topology) },
            // Gaps along a cut stay open until a later round, which can close them only if both sides stay put.
            Some((patch, gap)) => Self { form, patch, is_border_locked: extent == Extent::Cell, gap, topology: None },
        }
    }

    pub fn triangles(&self) -> usize {
        self.patch.triangles()
    }

    pub fn gap(&self) -> f64 {
        self.gap
    }

    pub fn collapser(&mut self, limits: Limits, measuring: Measuring) -> Collapser<'_> {
        let mut topology = self.topology.take().unwrap_or_else(|| Topology::new(&self.patch, self.form));
        if self.is_border_locked {
            for (is_locked, &is_border) in topology.is_locked.iter_mut().zip(&topology.is_border) {
                *is_locked |= is_border;
            }
        }
        Collapser::new(&self.patch, self.form, topology, limits, measuring)
    }

    /// What is left at `goal` triangles or at the limits, whichever comes first.
    pub fn simplified(&mut self, goal: usize, limits: Limits, measuring: Measuring) -> (Patch, Deviation) {
        let gap = self.gap;
        let mut collapser = self.collapser(limits, measuring);
        collapser.collapse_to(goal);
        match collapser.finish() {
            Some((patch, deviation)) => (patch, Deviation { gap, ..deviation }),
            None => self.simplified(goal, limits, Measuring::EachCollapse),
        }
    }
}
