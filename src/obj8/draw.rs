//! Lists what a pose draws.

use std::sync::Arc;

use super::{Command, Document, Matrix, Pose, State, Visibility};
use crate::diagnostics::error::{Error, ErrorKind, Result, reserve};

/// A draw list may hold this many attributes, plus [`ATTRIBUTES_PER_DRAW`] for each draw. Each draw keeps its own
/// state, so without a limit a small file could fill the memory.
const FREE_ATTRIBUTES: usize = 1 << 20;
const ATTRIBUTES_PER_DRAW: usize = 32;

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
    /// The transform from its own coordinates to the object's.
    pub matrix: Matrix,
    /// False if an `ANIM_hide` acts on it.
    pub visible: bool,
}

/// The transform and the visibility that the animation commands so far give in a pose.
#[derive(Clone, Copy)]
pub(super) struct PoseFrame<'a> {
    pub matrix: Matrix,
    pub hidden_by: Option<&'a Visibility>,
}

impl<'a> PoseFrame<'a> {
    pub const ROOT: Self = Self { matrix: Matrix::IDENTITY, hidden_by: None };

    /// Applies an animation command or a group. Returns false for a command that draws or places something.
    pub fn follow(&mut self, command: &'a Command, pose: &Pose) -> bool {
        match command {
            Command::Translate(track) => {
                self.matrix = self.matrix.translated(track.at(pose.value(track.dataref.as_ref())))
            }
            Command::Rotate { axis, angle } => {
                self.matrix = self.matrix.rotated(*axis, angle.at(pose.value(angle.dataref.as_ref())))
            }
            Command::Hide(range) if range.matches(pose.value(range.dataref.as_ref())) => self.hidden_by = Some(range),
            Command::Show(range) if range.matches(pose.value(range.dataref.as_ref())) => self.hidden_by = None,
            Command::Hide(_) | Command::Show(_) | Command::Group(_) => {}
            _ => return false,
        }
        true
    }
}

impl Document {
    /// The batches and placed items of a pose, hidden ones too, in drawing order.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Invalid`] if the document fails [`validate`](Self::validate), or the pose has a level of detail
    /// that the document lacks or a value that is not finite. [`ErrorKind::Limit`] if too many attributes are in force,
    /// and [`ErrorKind::Memory`] if the list does not fit in memory.
    pub fn draw_list(&self, pose: &Pose) -> Result<Vec<Draw<'_>>> {
        self.validate()?;
        let mut draws = Vec::<Draw>::new();
        let mut attributes = 0;
        self.walk(pose, PoseFrame::ROOT, |command, frame, site| {
            if frame.follow(command, pose) {
                return Ok(());
            }
            if draws.last().is_none_or(|last| !Arc::ptr_eq(&last.state, &site.state)) {
                attributes += site.state.len();
            }
            let limit = FREE_ATTRIBUTES + ATTRIBUTES_PER_DRAW * draws.len();
            if attributes > limit {
                let message = format!("the batches have more attributes in force, in all, than the limit of {limit}");
                return Err(Error::new(ErrorKind::Limit, message));
            }
            reserve(&mut draws, 1)?;
            let visible = frame.hidden_by.is_none();
            draws.push(Draw { command, lod: site.lod, state: site.state.clone(), matrix: frame.matrix, visible });
            Ok(())
        })?;
        Ok(draws)
    }
}
