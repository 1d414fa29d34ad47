//! For programs that take their options from a user: asks what is set, undoes it, and applies all of it in one call.

use std::path::PathBuf;

use crate::api::options::Options;
use crate::assets::Resolver;
use crate::diagnostics::error::{Error, Result};
use crate::mesh::{Mesh, MeshBuilder, Precision};
use crate::obj8::Pose;
use crate::read::input::Source;

impl Options {
    /// Undoes [`precision`](Self::precision), so that the positions get the type that they need.
    pub fn auto_precision(mut self) -> Self {
        self.reading.precision = None;
        self
    }

    /// Undoes [`color_scale`](Self::color_scale), so that the scale is guessed.
    pub fn auto_color_scale(mut self) -> Self {
        self.reading.color_scale = None;
        self
    }

    /// The folder that counts as the model's own when a [`Source`] has no path. Every call that reads obeys it. See
    /// [`assets`](Self::assets) for the files that a model may open from there.
    pub fn model_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.assets.model_folder = Some(folder.into());
        self
    }

    /// What [`precision`](Self::precision) has set, if anything.
    pub fn get_precision(&self) -> Option<Precision> {
        self.reading.precision
    }

    /// What [`pose`](Self::pose) has set, or else the default pose.
    pub fn get_pose(&self) -> &Pose {
        &self.pose
    }

    /// [`load`](Self::load) and then [`reshape`](Self::reshape). The mesh has the warnings of both, and the call fails
    /// as either does.
    pub fn load_reshaped<'a>(&self, source: impl Into<Source<'a>>) -> Result<Mesh> {
        self.check_steps()?;
        let loaded = self.load(source)?;
        if !self.asks_for_steps() {
            return Ok(loaded);
        }
        let reshaped = self.reshape(&loaded)?;
        Ok(Mesh { warnings: [loaded.warnings, reshaped.warnings].concat(), ..reshaped.mesh })
    }

    /// Fails with [`Invalid`](crate::ErrorKind::Invalid) if any step of [`reshape`](Self::reshape) is asked for. Use it
    /// before a call that applies none, such as [`stream`](Self::stream), so that no option is silently ignored.
    pub fn check_no_steps(&self) -> Result<()> {
        if self.asks_for_steps() {
            return Err(Error::invalid("this call reads the file as it is, and cannot reshape it"));
        }
        Ok(())
    }

    /// Whether `to_up` turns a mesh depends on its positions, so it always counts as a step.
    fn asks_for_steps(&self) -> bool {
        self.reshapes(None) || self.reshaping.to_up.is_some()
    }

    /// [`MeshBuilder::build`], with these threads and this cancel flag. The mesh also finds the textures that
    /// [`asset`](Self::asset) and [`asset_source`](Self::asset_source) supply. It fails as that method does.
    pub fn build(&self, builder: MeshBuilder) -> Result<Mesh> {
        let mut mesh = builder.build_with(&self.context)?;
        if self.assets.has_supplied() {
            mesh.set_resolver(Resolver::new(&self.assets, mesh.resolver().home.clone()));
        }
        Ok(mesh)
    }
}
