//! Walks the commands of a pose, and lists what they draw.

use std::sync::Arc;

use super::{Command, Document, Lod, Matrix, Pose, State, Statement};
use crate::diagnostics::error::{Error, ErrorKind, Result, reserve};

/// Each batch keeps its own state, so a small file could otherwise fill the memory.
const FREE_ATTRIBUTES: usize = 1 << 20;
const ATTRIBUTES_A_DRAW: usize = 32;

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
    /// The attributes that the draws' states hold in all.
    held: usize,
}

impl<'a> Walk<'a, '_> {
    fn apply(&mut self, statement: &'a Statement) -> Result<()> {
        self.held += if Arc::strong_count(&self.state) > 1 { self.state.len() } else { 0 };
        let limit = FREE_ATTRIBUTES + ATTRIBUTES_A_DRAW * self.draws.len();
        if self.held > limit {
            let message = format!("the batches have more attributes in force, in all, than the limit of {limit}");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        Arc::make_mut(&mut self.state).apply(statement, &self.initial)
    }

    /// Applies only the properties, which stand among commands when they are inside a conditional.
    fn apply_properties(&mut self, commands: &'a [Command]) -> Result<()> {
        commands.iter().try_for_each(|command| match command {
            Command::Attribute(statement) if statement.is_property() => self.apply(statement),
            Command::Conditional(branches) => self.apply_properties(self.pose.taken(branches)),
            _ => Ok(()),
        })
    }

    /// `frame` is the matrix and the visibility, which a branch passes on and a group does not.
    fn visit(&mut self, commands: &'a [Command], frame: &mut (Matrix, bool)) -> Result<()> {
        let pose = self.pose;
        for command in commands {
            match command {
                Command::Comment(_) => {}
                Command::Attribute(statement) => self.apply(statement)?,
                Command::Group(inner) => self.visit(inner, &mut frame.clone())?,
                Command::Translate(track) => frame.0 = frame.0.translated(track.at(pose.value(track.dataref.as_ref()))),
                Command::Rotate { axis, angle } => {
                    frame.0 = frame.0.rotated(*axis, angle.at(pose.value(angle.dataref.as_ref())))
                }
                Command::Hide(range) => frame.1 &= !range.matches(pose.value(range.dataref.as_ref())),
                Command::Show(range) => frame.1 |= range.matches(pose.value(range.dataref.as_ref())),
                Command::Conditional(branches) => self.visit(pose.taken(branches), frame)?,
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
        let mut walk = Walk { pose, lod: 0, state: initial.clone(), initial, draws: Vec::new(), held: 0 };
        if let [Lod { range: None, commands }, _, ..] = &self.lods[..] {
            // What stands before the first level is the header, and holds for them all.
            walk.apply_properties(commands)?;
            walk.initial = walk.state.clone();
        }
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
