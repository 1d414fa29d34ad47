//! The choices that change a mesh between reading and writing.

use std::path::PathBuf;

use super::Options;
use crate::diagnostics::error::Result;
use crate::exec::Budget;
use crate::mesh::Bounds;
#[cfg(feature = "simplify")]
use crate::ops::Target;
use crate::ops::Up;

/// Steps that [`reshape`](Self::reshape), [`convert`](Self::convert), [`save`](Self::save) and merging apply, in the
/// order in which they stand here. Loading applies none.
impl Options {
    /// Keeps the faces and lines whose mean corner lies in the box, and the points that do, and drops unused vertices.
    ///
    /// The box is in the file's own coordinates, before any origin is subtracted. It includes only its lower sides, so
    /// neighbouring crops share no face.
    ///
    /// Reshaping and writing obey it.
    pub fn crop(mut self, bounds: Bounds) -> Self {
        self.reshaping.crop = Some(bounds);
        self
    }

    /// Joins equal positions, in order of first occurrence. Those whose colours or properties differ stay apart.
    ///
    /// Reshaping and writing obey it.
    pub fn weld(mut self, weld: bool) -> Self {
        self.reshaping.weld = weld;
        self
    }

    /// Leaves at most this many triangles, or points of a cloud.
    ///
    /// Reshaping and writing obey it.
    ///
    /// ```
    /// use objrush::{MeshBuilder, Options, Target};
    ///
    /// // A flat square of 10 by 10 quads.
    /// let positions = (0..121).map(|index| [(index % 11) as f32, (index / 11) as f32, 0.0]).collect();
    /// let firsts = (0..110).filter(|index| index % 11 < 10);
    /// let corners = firsts.flat_map(|first| [first, first + 1, first + 12, first + 11]).collect();
    /// let grid = MeshBuilder::new(positions).faces(corners, vec![4; 100]).build()?;
    ///
    /// let reshaped = Options::new().simplify(Target::Percent(25.0)).reshape(&grid)?;
    /// let report = reshaped.simplification.unwrap();
    /// assert!(report.before == 200 && report.after <= 50 && report.error < 1e-3);
    /// assert_eq!(reshaped.mesh.bounds(), grid.bounds());
    /// # Ok::<(), objrush::Error>(())
    /// ```
    #[cfg(feature = "simplify")]
    pub fn simplify(mut self, target: Target) -> Self {
        self.reshaping.target = Some(target);
        self
    }

    /// Simplifies no further than this [error](crate::Simplification::error), with or without a target.
    ///
    /// Reshaping and writing obey it.
    #[cfg(feature = "simplify")]
    pub fn max_error(mut self, error: f64) -> Self {
        self.reshaping.max_error = Some(error);
        self
    }

    /// Leaves textures and their coordinates as they are.
    ///
    /// By default a [crop](Self::crop) keeps only the texels that its faces use, and a scan that is simplified to a
    /// target gets a newly baked atlas if the small charts of its own would hold that up or bleed.
    ///
    /// Reshaping and writing obey it.
    pub fn keep_atlases(mut self, keep: bool) -> Self {
        self.reshaping.keeps_atlases = keep;
        self
    }

    /// Multiplies the positions and the origin by a positive factor, and the sizes of Gaussian splats too.
    ///
    /// Reshaping and writing obey it.
    pub fn scale(mut self, factor: f64) -> Self {
        self.reshaping.scale = Some(factor);
        self
    }

    /// The input's up axis. The default is z for map coordinates with a small third axis, and otherwise y.
    ///
    /// Reshaping, writing, measuring and previews obey it.
    pub fn up(mut self, axis: Up) -> Self {
        self.reshaping.up = Some(axis);
        self
    }

    /// The output's up axis. The default is y for glTF and OBJ8, and otherwise the input's.
    ///
    /// Reshaping and writing obey it.
    pub fn to_up(mut self, axis: Up) -> Self {
        self.reshaping.to_up = Some(axis);
        self
    }

    /// Makes the [measured](Self::measure) volume that between the surface and a level, where the surface is above it.
    ///
    /// The height is in the file's own coordinates, along the [`up`](Self::up) axis. If none is given, that is whichever
    /// of y and z an open surface faces along; for a closed one, it is z at map coordinates and else y.
    ///
    /// [`measure`](Self::measure) and [`summarize_measured`](Self::summarize_measured) obey it.
    pub fn base(mut self, height: f64) -> Self {
        self.reshaping.base = Some(height);
        self
    }

    /// The bytes to work in, for all threads together: by default 1 GB, and at least 16 MB. What does not fit goes
    /// through temporary files.
    ///
    /// Every operation obeys it, but what one returns in memory, such as a loaded mesh, does not count. See
    /// [`memory_limit`](Self::memory_limit) for that.
    pub fn memory(mut self, bytes: u64) -> Self {
        self.context.budget = Budget::new(bytes);
        self
    }

    /// The folder for temporary files. The default is the output's, or else the system's temporary folder.
    ///
    /// Every operation obeys it.
    pub fn scratch(mut self, folder: impl Into<PathBuf>) -> Self {
        self.context.scratch = Some(folder.into());
        self
    }

    /// Checks the values of the steps and the budget early. The operations that obey them check them too.
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::ErrorKind::Invalid), with the value that cannot be used.
    pub fn check_steps(&self) -> Result<()> {
        self.reshaping.check()?;
        self.writing.check()?;
        self.context.budget.check()
    }
}
