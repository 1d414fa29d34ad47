//! Geometry under the caller's choice of threads, progress and cancelling.

use super::dispatch::Goal;
use super::options::Options;
use super::summary::Summary;
use crate::assets::images::ImageKind;
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::Warnings;
use crate::encode::{Format, Nodes, TextureStorage};
use crate::ops::measure::measure;
use crate::ops::reshape::{AtlasSettings, Dropped, reshaped};

use crate::exec::Context;
use crate::mesh::schema::Shape;
use crate::mesh::{Label, Mesh};
use crate::ops::{Findings, Layout, Measures, Packed, RenderBuffers, Reshaped, Shading, Simplification, Up};
use crate::read::input::Source;

/// The up axis that a format requires. `stated` is the input's, if it is known.
fn demanded_up(format: Option<Format>, stated: Option<Up>) -> Option<Up> {
    match format? {
        Format::Glb | Format::Gltf | Format::Obj8 => Some(Up::Y),
        #[cfg(feature = "web")]
        Format::Tiles3d => Some(Up::Z),
        // Points that do not say which axis is up are most often a scanner's, and z up already.
        Format::Las => stated.and(Some(Up::Z)),
        #[cfg(feature = "laz")]
        Format::Laz => stated.and(Some(Up::Z)),
        _ => None,
    }
}

impl Options {
    /// [`Mesh::verify`], with these threads and this cancel flag.
    ///
    /// # Errors
    ///
    /// As for [`Mesh::verify`], and [`Cancelled`](crate::ErrorKind::Cancelled).
    pub fn verify(&self, mesh: &Mesh) -> Result<()> {
        mesh.verify_with(&self.context)
    }

    /// [`Mesh::triangulated`], with these threads, progress and cancel flag.
    ///
    /// # Errors
    ///
    /// As for [`Mesh::triangulated`], and [`Cancelled`](crate::ErrorKind::Cancelled).
    pub fn triangulate(&self, mesh: &Mesh) -> Result<Mesh> {
        mesh.subdivided(Shape::Face, self.live_context()?)
    }

    /// [`Mesh::with_normals`], with these threads, progress and cancel flag.
    ///
    /// # Errors
    ///
    /// As for [`Mesh::with_normals`], and [`Cancelled`](crate::ErrorKind::Cancelled).
    pub fn compute_normals(&self, mesh: &Mesh, shading: Shading) -> Result<Mesh> {
        mesh.with_normals_in(shading, self.live_context()?)
    }

    /// [`Mesh::render_buffers`], with these threads, progress and cancel flag.
    ///
    /// # Errors
    ///
    /// As for [`Mesh::render_buffers`], and [`Cancelled`](crate::ErrorKind::Cancelled).
    pub fn render_buffers(&self, mesh: &Mesh) -> Result<RenderBuffers> {
        RenderBuffers::new(mesh, self.live_context()?)
    }

    /// [`Mesh::pack`], with these threads, progress and cancel flag, which writing the result obeys too.
    ///
    /// # Errors
    ///
    /// As for [`Mesh::pack`], and [`Cancelled`](crate::ErrorKind::Cancelled).
    pub fn pack(&self, mesh: &Mesh, layout: &Layout) -> Result<Packed> {
        Packed::new(mesh, layout, self.live_context()?.clone())
    }

    /// Applies the steps that these options ask for: [`crop`](Self::crop), [`weld`](Self::weld),
    /// `simplify`, [`scale`](Self::scale) and [`to_up`](Self::to_up). Before them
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
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::ErrorKind::Invalid) if a setting [cannot be used](Self::check_steps),
    /// [`Corrupt`](crate::ErrorKind::Corrupt) if the mesh is from a damaged dump, and [`Io`](crate::ErrorKind::Io) if a
    /// temporary file cannot be written.
    pub fn reshape(&self, mesh: &Mesh) -> Result<Reshaped> {
        let mut warnings = Warnings::default();
        let mesh = self.as_if_read(mesh.clone(), &self.context, &mut warnings)?;
        let steps = &self.with_up_axis_of(&mesh).reshaping;
        let (mesh, simplification) = reshaped(
            &mesh,
            steps,
            None,
            &Dropped::default(),
            self.atlas_settings(),
            &self.context_for_steps(&self.context)?,
            &mut warnings,
        )?;
        if self.strict {
            warnings.deny()?;
        }
        Ok(Reshaped { mesh, warnings: warnings.into_vec(), simplification })
    }

    /// Whether the steps would change a mesh on its way to this format.
    pub(super) fn reshapes(&self, format: Option<Format>) -> bool {
        let steps = &self.reshaping;
        steps.has_large_step() || steps.scale.is_some() || steps.turn_to(demanded_up(format, steps.up)).is_some()
    }

    pub(super) fn reshaped(
        &self,
        mesh: &Mesh,
        format: Option<Format>,
        context: &Context,
        warnings: &mut Warnings,
    ) -> Result<(Mesh, Findings)> {
        let dropped = format.map(|format| self.dropped_by(format, mesh)).unwrap_or_default();
        let (mesh, simplification) = reshaped(
            mesh,
            &self.reshaping,
            demanded_up(format, self.reshaping.up),
            &dropped,
            // Tiles get atlases of their own.
            self.atlas_settings().filter(|_| !format.is_some_and(Format::is_folder)),
            &self.context_for_steps(context)?,
            warnings,
        )?;
        Ok((mesh, Findings { simplification, measures: None }))
    }

    /// `None` if the textures are to stay as they are.
    fn atlas_settings(&self) -> Option<AtlasSettings> {
        let writing = &self.writing;
        let settings = AtlasSettings {
            longest_side: writing.longest_texture_side(),
            encoding: writing.image_encoding(ImageKind::Jpeg),
        };
        (!self.reshaping.keeps_atlases && !writing.keep_texture_paths).then_some(settings)
    }

    fn dropped_by(&self, format: Format, mesh: &Mesh) -> Dropped {
        let labels = match format {
            Format::Dump | Format::Obj => Vec::new(),
            Format::Stl | Format::Las | Format::Xyz | Format::Csv => Label::ALL.to_vec(),
            #[cfg(feature = "laz")]
            Format::Laz => Label::ALL.to_vec(),
            // A material shows in PLY only as its texture.
            Format::Ply if mesh.texcoords().is_empty() => Label::ALL.to_vec(),
            Format::Ply => vec![Label::Object, Label::Group, Label::Smoothing],
            #[cfg(feature = "web")]
            Format::Tiles3d => vec![Label::Object, Label::Group],
            Format::Obj8 => vec![Label::Object, Label::Group],
            Format::Glb | Format::Gltf => match self.writing.nodes {
                Nodes::None => vec![Label::Object, Label::Group],
                Nodes::Object => vec![Label::Group],
                Nodes::Group => Vec::new(),
            },
        };
        Dropped {
            texcoords: format.spec().textures == TextureStorage::None,
            normals: format == Format::Stl,
            colors: matches!(format, Format::Stl | Format::Obj8),
            face_colors: !matches!(format, Format::Dump | Format::Ply | Format::Glb | Format::Gltf)
                && !format.is_folder(),
            face_categories: !matches!(format, Format::Dump | Format::Ply),
            labels,
        }
    }

    /// Measures the faces as they are, within the [`memory`](Self::memory).
    ///
    /// # Errors
    ///
    /// As for [`reshape`](Self::reshape).
    pub fn measure(&self, mesh: &Mesh) -> Result<Measures> {
        measure(mesh, self.reshaping.base(), &self.context_for_steps(&self.context)?)
    }

    /// Like [`summarize`](Self::summarize), and also finds the [`measures`](Summary::measures), within the
    /// [`memory`](Self::memory). They are those of the mesh after the steps; the rest of the summary is the input's.
    ///
    /// # Errors
    ///
    /// As for [`load`](Self::load) and [`reshape`](Self::reshape).
    pub fn summarize_measured<'a>(&self, source: impl Into<Source<'a>>) -> Result<Summary> {
        self.check_steps()?;
        let folder = self.context.scratch_folder();
        let goal = folder
            .as_deref()
            .map_or(Goal::Mesh, |folder| Goal::Both { largest: self.context.budget.largest_input(), folder });
        let (mesh, mut summary) = self.read(source.into(), goal, None)?.into_mesh()?;
        let Reshaped { mesh, warnings, simplification } = self.clone().keep_atlases(true).reshape(&mesh)?;
        summary.warnings.extend(warnings);
        summary.findings = Findings { measures: Some(self.measure(&mesh)?), simplification };
        Ok(summary)
    }

    /// The context for cropping, welding, simplifying and measuring, once their settings are checked.
    pub(super) fn context_for_steps(&self, context: &Context) -> Result<Context> {
        self.check_steps()?;
        Ok(context.for_piecewise_steps())
    }

    /// The context for work whose results the caller gets in memory.
    fn live_context(&self) -> Result<&Context> {
        self.context.check_cancelled()?;
        Ok(&self.context)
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
