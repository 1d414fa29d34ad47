//! The caller's choice of level, dataref values and conditions.

use std::collections::BTreeMap;

use super::{Branch, Command, Condition};

/// What to draw. The default is the most detailed model, with every dataref 0 and every condition true.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pose {
    pub(super) lod: Option<usize>,
    pub(super) datarefs: BTreeMap<String, f64>,
    pub(super) conditions: BTreeMap<String, bool>,
}

impl Pose {
    /// The default pose.
    pub fn new() -> Self {
        Self::default()
    }

    /// Draws this level of detail, counting `ATTR_LOD` statements from 0, and the additive ones drawn with it.
    pub fn lod(self, lod: usize) -> Self {
        Self { lod: Some(lod), ..self }
    }

    /// Sets a dataref, by its name as the file has it, subscript included.
    pub fn dataref(mut self, name: impl Into<String>, value: f64) -> Self {
        self.datarefs.insert(name.into(), value);
        self
    }

    /// Sets a condition of `IF`, such as `GLOBAL_SHADOWS`.
    pub fn condition(mut self, name: impl Into<String>, holds: bool) -> Self {
        self.conditions.insert(name.into(), holds);
        self
    }

    /// The commands of the first branch whose condition holds.
    pub(super) fn taken<'a>(&self, branches: &'a [Branch]) -> &'a [Command] {
        let holds = |own: &Condition| self.conditions.get(&own.name).copied().unwrap_or(true) != own.negated;
        branches.iter().find(|branch| branch.condition.as_ref().is_none_or(holds)).map_or(&[], |own| &own.commands)
    }

    pub(super) fn value(&self, dataref: Option<&String>) -> f64 {
        dataref.and_then(|name| self.datarefs.get(name)).copied().unwrap_or(0.0)
    }
}
