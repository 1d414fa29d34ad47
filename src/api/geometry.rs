//! Geometry under the caller's choice of threads, progress and cancelling.

use std::path::{Path, PathBuf};

use super::dispatch::Goal;
use super::options::Options;
use super::summary::Summary;
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::Warnings;
use crate::export::{Format, Nodes};
use crate::geometry::measure::measure;
use crate::geometry::reshape::{Dropped, reshaped};
use crate::geometry::room::Room;
use crate::geometry::{Findings, Layout, Measures, Packed, RenderBuffers, Reshaped, Shading, Simplification, Up};
use crate::input::Source;
use crate::mesh::schema::Shape;
use crate::mesh::{Label, Mesh};
use crate::pipeline::Workspace;

fn demanded_up(format: Option<Format>) -> Option<Up> {
    matches!(format?, Format::Glb | Format::Gltf | Format::Obj8).then_some(Up::Y)
}

impl Options {
    /// [`Mesh::verify`], with these threads and this cancel flag.
    pub fn verify(&self, mesh: &Mesh) -> Result<()> {
        mesh.verify_with(&self.control)
    }

    /// [`Mesh::triangulated`], with these threads, progress and cancel flag.
    pub fn triangulate(&self, mesh: &Mesh) -> Result<Mesh> {
        mesh.subdivided(Shape::Face, &self.workspace_in_memory()?)
    }

    /// [`Mesh::with_normals`], with these threads, progress and cancel flag.
    pub fn compute_normals(&self, mesh: &Mesh, shading: Shading) -> Result<Mesh> {
        mesh.with_normals_in(shading, &self.workspace_in_memory()?)
    }

    /// [`Mesh::render_buffers`], with these threads, progress and cancel flag.
    pub fn render_buffers(&self, mesh: &Mesh) -> Result<RenderBuffers> {
        RenderBuffers::new(mesh, &self.workspace_in_memory()?)
    }

    /// [`Mesh::pack`], with these threads, progress and cancel flag, which writing the result obeys too.
    pub fn pack(&self, mesh: &Mesh, layout: &Layout) -> Result<Packed> {
        Packed::new(mesh, layout, self.workspace_in_memory()?)
    }

    /// Applies the steps that these options ask for: [`crop`](Self::crop), [`weld`](Self::weld),
    /// [`simplify`](Self::simplify), [`scale`](Self::scale) and [`to_up`](Self::to_up). Before them
    /// come [`precision`](Self::precision), [`origin`](Self::origin) and [`without`](Self::without), as in a load.
    ///
    /// ```
    /// use objrush::{Options, Up};
    ///
    /// let cube = objrush::load("samples/cube.obj")?;
    /// let top = Options::new().crop([[-2.0, 0.5, -2.0], [2.0; 3]]).scale(10.0).to_up(Up::Z).reshape(&cube)?.mesh;
    /// assert_eq!(top.bounds(), Some([[-10.0, -10.0, 10.0], [10.0; 3]]));
    /// # Ok::<(), objrush::Error>(())
    /// ```
    pub fn reshape(&self, mesh: &Mesh) -> Result<Reshaped> {
        let mut warnings = Warnings::default();
        let mesh = self.as_if_read(mesh.clone(), None, &mut warnings)?;
        let steps = &self.with_up_axis_of(&mesh).reshaping;
        let (mesh, simplification) =
            reshaped(&mesh, steps, None, &Dropped::default(), &self.room(None)?, &mut warnings)?;
        if self.strict {
            warnings.deny()?;
        }
        Ok(Reshaped { mesh, warnings: warnings.into_vec(), simplification })
    }

    /// Whether the steps would change a mesh on its way to this format.
    pub(super) fn reshapes(&self, format: Option<Format>) -> bool {
        let steps = &self.reshaping;
        steps.has_large_step() || steps.scale.is_some() || steps.turn_to(demanded_up(format)).is_some()
    }

    /// `folder` is for temporary files, unless the caller chose one.
    pub(super) fn reshaped(
        &self,
        mesh: &Mesh,
        format: Option<Format>,
        folder: &Path,
        warnings: &mut Warnings,
    ) -> Result<(Mesh, Findings)> {
        let dropped = format.map(|format| self.dropped_by(format, mesh)).unwrap_or_default();
        let (mesh, simplification) =
            reshaped(mesh, &self.reshaping, demanded_up(format), &dropped, &self.room(Some(folder))?, warnings)?;
        Ok((mesh, Findings { simplification, measures: None }))
    }

    fn dropped_by(&self, format: Format, mesh: &Mesh) -> Dropped {
        let labels = match format {
            Format::Dump | Format::Obj => Vec::new(),
            Format::Stl => Label::ALL.to_vec(),
            // A material shows in PLY only as its texture.
            Format::Ply if mesh.texcoords().is_empty() => Label::ALL.to_vec(),
            Format::Ply => vec![Label::Object, Label::Group, Label::Smoothing],
            Format::Obj8 => vec![Label::Object, Label::Group],
            Format::Glb | Format::Gltf => match self.writing.nodes {
                Nodes::None => vec![Label::Object, Label::Group],
                Nodes::Object => vec![Label::Group],
                Nodes::Group => Vec::new(),
            },
        };
        Dropped {
            texcoords: format == Format::Stl,
            normals: format == Format::Stl,
            colors: matches!(format, Format::Stl | Format::Obj8),
            face_colors: matches!(format, Format::Stl | Format::Obj | Format::Obj8),
            face_categories: !matches!(format, Format::Dump | Format::Ply),
            labels,
        }
    }

    /// Measures the faces as they are, within the [`memory`](Self::memory).
    pub fn measure(&self, mesh: &Mesh) -> Result<Measures> {
        measure(mesh, &self.room(None)?)
    }

    /// Like [`summarize`](Self::summarize), and also finds the [`measures`](Summary::measures), within the
    /// [`memory`](Self::memory). They are those of the mesh after the steps; the rest of the summary is the input's.
    pub fn summarize_measured<'a>(&self, source: impl Into<Source<'a>>) -> Result<Summary> {
        self.reshaping.check()?;
        let folder = self.scratch_folder(None);
        let goal = folder
            .as_deref()
            .map_or(Goal::Mesh, |folder| Goal::Both { largest: self.reshaping.largest_input(), folder });
        let (mesh, mut summary) = self.read(source.into(), goal, None)?.into_mesh()?;
        let Reshaped { mesh, warnings, simplification } = self.reshape(&mesh)?;
        summary.warnings.extend(warnings);
        summary.findings = Findings { measures: Some(self.measure(&mesh)?), simplification };
        Ok(summary)
    }

    /// For work beside an output in `folder`, or else with no output.
    pub(super) fn room(&self, folder: Option<&Path>) -> Result<Room> {
        self.reshaping.check()?;
        Ok(Room::new(&self.control, self.reshaping.memory(), self.scratch_folder(folder)))
    }

    /// `None` where there are no files.
    fn scratch_folder(&self, beside_output: Option<&Path>) -> Option<PathBuf> {
        let chosen = self.reshaping.scratch.as_deref().or(beside_output).map(Path::to_owned);
        (!cfg!(target_family = "wasm")).then(|| chosen.unwrap_or_else(std::env::temp_dir))
    }

    fn workspace_in_memory(&self) -> Result<Workspace> {
        self.control.check_cancelled().map(|()| Workspace::new(&self.control, None))
    }
}

impl Summary {
    /// The measures, if this comes from [`Options::summarize_measured`].
    pub fn measures(&self) -> Option<Measures> {
        self.findings.measures
    }

    /// What simplifying did on the way to the output, if it was asked for.
    pub fn simplification(&self) -> Option<Simplification> {
        self.findings.simplification
    }
}
