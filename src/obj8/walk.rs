//! Walks the commands that a pose takes, keeping track of the attributes.

use std::sync::Arc;

use super::{Command, Document, Lod, Pose, State, Statement};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::printable::quoted;

/// The level of detail and the attributes that are in force at a command.
pub(crate) struct WalkState<'a> {
    pub lod: usize,
    pub state: Arc<State<'a>>,
    /// Rises whenever the state may have changed.
    pub revision: u64,
}

struct Walk<'a, 'p> {
    pose: &'p Pose,
    initial: Arc<State<'a>>,
    site: WalkState<'a>,
}

impl<'a> Walk<'a, '_> {
    fn apply(&mut self, statement: &'a Statement) -> Result<()> {
        self.site.revision += 1;
        Arc::make_mut(&mut self.site.state).apply(statement, &self.initial)
    }

    /// Applies only the properties, which stand among commands when they are inside a conditional.
    fn apply_properties(&mut self, commands: &'a [Command]) -> Result<()> {
        commands.iter().try_for_each(|command| match command {
            Command::Attribute(statement) if statement.is_property() => self.apply(statement),
            Command::Conditional(branches) => self.apply_properties(self.pose.taken(branches)),
            _ => Ok(()),
        })
    }

    fn visit<F: Clone>(
        &mut self,
        commands: &'a [Command],
        frame: &mut F,
        act: &mut impl FnMut(&'a Command, &mut F, &WalkState<'a>) -> Result<()>,
    ) -> Result<()> {
        commands.iter().try_for_each(|command| match command {
            Command::Comment(_) => Ok(()),
            Command::Attribute(statement) => self.apply(statement),
            Command::Conditional(branches) => self.visit(self.pose.taken(branches), frame, act),
            Command::Group(inner) => {
                let mut own = frame.clone();
                act(command, &mut own, &self.site)?;
                self.visit(inner, &mut own, act)
            }
            _ => act(command, frame, &self.site),
        })
    }
}

impl Document {
    /// Calls `act` for each group, animation command, batch and item of a valid document, in drawing order. `act` may
    /// change the frame that it is given. Each level starts with `root` as its frame, and the end of a group restores
    /// the frame from before it.
    pub(super) fn walk<'a, F: Clone>(
        &'a self,
        pose: &Pose,
        root: F,
        mut act: impl FnMut(&'a Command, &mut F, &WalkState<'a>) -> Result<()>,
    ) -> Result<()> {
        if let Some((name, _)) = pose.datarefs.iter().find(|(_, value)| !value.is_finite()) {
            return Err(Error::invalid(format!("the value of the dataref {} is not finite", quoted(name.as_bytes()))));
        }
        let initial = Arc::new(State::initial(&self.properties)?);
        let mut walk = Walk { pose, site: WalkState { lod: 0, state: initial.clone(), revision: 0 }, initial };
        if let [Lod { range: None, commands }, _, ..] = &self.lods[..] {
            // What stands before the first level is the header, and holds for them all.
            walk.apply_properties(commands)?;
            walk.initial = walk.site.state.clone();
        }
        for lod in self.drawn_lods(pose.lod)? {
            walk.site = WalkState { lod, state: walk.initial.clone(), revision: walk.site.revision + 1 };
            walk.visit(&self.lods[lod].commands, &mut root.clone(), &mut act)?;
        }
        Ok(())
    }

    fn drawn_lods(&self, chosen: Option<usize>) -> Result<Vec<usize>> {
        let ranges: Vec<[f64; 2]> = self.lods.iter().filter_map(|lod| lod.range).collect();
        let nearest = ranges.iter().map(|range| range[0]).fold(f64::INFINITY, f64::min);
        let levels = ranges.len().max(1);
        if let Some(chosen) = chosen.filter(|&chosen| chosen >= levels) {
            return Err(Error::invalid(format!(
                "there is no level of detail {chosen}: the file has {levels}, counted from 0"
            )));
        }
        // A level is drawn with the chosen one if its range covers that one's.
        let is_drawn = |range: [f64; 2]| match chosen {
            Some(chosen) => {
                let [near, far] = ranges[chosen];
                range == [near, far] || (range[0] <= near && range[1] >= far && range[1] > near)
            }
            None => range[0] == nearest,
        };
        let drawn =
            self.lods.iter().enumerate().filter(|(_, lod)| lod.range.or(ranges.first().copied()).is_none_or(is_drawn));
        Ok(drawn.map(|(index, _)| index).collect())
    }
}
