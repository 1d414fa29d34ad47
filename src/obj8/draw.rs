//! Walks the commands of a pose, and lists what they draw.

use std::sync::Arc;

use super::{Command, Document, Matrix, Pose, State};
use crate::error::{Error, Result, reserve};

/// A batch or placed item, as a pose leaves it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Draw<'a> {
    /// [`Triangles`](Command::Triangles), [`Lines`](Command::Lines), [`Lights`](Command::Lights) or an
    /// [`Item`](Command::Item).
    pub command: &'a Command,
    /// Its level, as an index into [`Document::lods`].
    pub lod: usize,
    /// The attributes in force at its line. Only triangles heed them.
    pub state: Arc<State<'a>>,
    /// From its own coordinates to the object's.
    pub matrix: Matrix,
    /// False if an `ANIM_hide` acts on it.
    pub visible: bool,
}

struct Walk<'a, 'p> {
    pose: &'p Pose,
    lod: usize,
    initial: Arc<State<'a>>,
    state: Arc<State<'a>>,
    draws: Vec<Draw<'a>>,
}

impl<'a> Walk<'a, '_> {
    /// `frame` is the matrix and the visibility, which a branch passes on and a group does not.
    fn visit(&mut self, commands: &'a [Command], frame: &mut (Matrix, bool)) -> Result<()> {
        let pose = self.pose;
        for command in commands {
            match command {
                Command::Comment(_) => {}
                Command::Attribute(statement) => Arc::make_mut(&mut self.state).apply(statement, &self.initial)?,
                Command::Group(inner) => self.visit(inner, &mut frame.clone())?,
                Command::Translate(track) => frame.0 = frame.0.translated(track.at(pose.value(track.dataref.as_ref()))),
                Command::Rotate { axis, angle } => {
                    frame.0 = frame.0.rotated(*axis, angle.at(pose.value(angle.dataref.as_ref())))
                }
                Command::Hide(range) => frame.1 &= !range.matches(pose.value(range.dataref.as_ref())),
                Command::Show(range) => frame.1 |= range.matches(pose.value(range.dataref.as_ref())),
                Command::Conditional(branches) => {
                    let holds = |name: &String| pose.conditions.get(name).copied().unwrap_or(true);
                    let taken = branches
                        .iter()
                        .find(|branch| branch.condition.as_ref().is_none_or(|own| holds(&own.name) != own.negated));
                    taken.map_or(Ok(()), |branch| self.visit(&branch.commands, frame))?;
                }
                Command::Triangles { .. } | Command::Lines { .. } | Command::Lights { .. } | Command::Item(_) => {
                    reserve(&mut self.draws, 1)?;
                    self.draws.push(Draw {
                        command,
                        lod: self.lod,
                        state: self.state.clone(),
                        matrix: frame.0,
                        visible: frame.1,
                    });
                }
            }
        }
        Ok(())
    }
}

impl Document {
    /// The batches and placed items of a pose, hidden ones too, in drawing order.
    pub fn draw_list(&self, pose: &Pose) -> Result<Vec<Draw<'_>>> {
        self.validate()?;
        self.draws(pose)
    }

    /// For a document that is known to be valid.
    pub(super) fn draws(&self, pose: &Pose) -> Result<Vec<Draw<'_>>> {
        if let Some((name, _)) = pose.datarefs.iter().find(|(_, value)| !value.is_finite()) {
            return Err(Error::invalid(format!(
                "the value of the dataref {} is not finite",
                crate::text::printable::quoted(name.as_bytes())
            )));
        }
        let initial = Arc::new(State::initial(&self.properties)?);
        let mut walk = Walk { pose, lod: 0, state: initial.clone(), initial, draws: Vec::new() };
        for lod in self.drawn_lods(pose.lod)? {
            (walk.lod, walk.state) = (lod, walk.initial.clone());
            walk.visit(&self.lods[lod].commands, &mut (Matrix::IDENTITY, true))?;
        }
        Ok(walk.draws)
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
            Some(chosen) => range[0] <= ranges[chosen][0] && range[1] >= ranges[chosen][1],
            None => range[0] == nearest,
        };
        let drawn =
            self.lods.iter().enumerate().filter(|(_, lod)| lod.range.or(ranges.first().copied()).is_none_or(is_drawn));
        Ok(drawn.map(|(index, _)| index).collect())
    }
}
