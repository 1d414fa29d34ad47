//! Writers, one a format. Each puts its output in place whole or not at all.

mod copies;
mod dump;
mod format;
mod gltf;
mod guard;
mod losses;
mod obj;
mod obj8;
mod ply;
#[cfg(feature = "preview")]
pub(crate) mod preview;
mod references;
mod sections;
mod settings;
mod stl;

use std::io::Write;
use std::path::{Path, PathBuf};

use same_file::Handle;

use self::copies::Copies;
pub use self::format::Format;
use self::guard::Guard;
use self::references::References;
pub use self::settings::Nodes;
pub(crate) use self::settings::Settings;
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::warning::Warnings;
use crate::dump::Contents;
use crate::exec::Context;
use crate::exec::storage::file::folder_of;
use crate::mesh::Mesh;
use crate::obj8::{Document, Pose};
use crate::publish::output::{Output, Turn, is_special, scratch_folder};

const HAS_FILES: bool = cfg!(not(target_family = "wasm"));

/// One output, and the files that go with it.
pub(crate) struct Export<'a> {
    path: &'a Path,
    /// Whether the output goes to a writer of the caller's, so that `path` only names it.
    is_detached: bool,
    settings: Settings,
    guard: Guard,
    references: References,
    copies: Copies,
    context: Context,
    warnings: Warnings,
    /// The last one names the others.
    outputs: Vec<Output>,
    turn: Option<Turn>,
}

impl<'a> Export<'a> {
    /// Fails early if `path` is the input or cannot be created.
    pub fn new(path: &'a Path, input: Option<Handle>, context: &Context) -> Result<Self> {
        let context = &context.or_scratch(&scratch_folder(path));
        let export = Self { path, is_detached: false, guard: Guard::new(input), ..Self::detached(context) };
        export.create(path)?;
        Ok(export)
    }

    /// For an output that ends with [`Self::deliver`].
    pub fn detached(context: &Context) -> Self {
        Self {
            path: Path::new("<output>"),
            is_detached: true,
            settings: Settings::default(),
            guard: Guard::new(None),
            references: References::default(),
            copies: Copies::default(),
            context: context.clone(),
            warnings: Warnings::default(),
            outputs: Vec::new(),
            turn: None,
        }
    }

    pub fn with_settings(self, settings: &Settings) -> Self {
        Self { settings: settings.clone(), ..self }
    }

    pub fn scratch_folder(&self) -> PathBuf {
        self.context.scratch_folder().unwrap_or_default()
    }

    /// The context for making copies of this mesh's arrays.
    pub fn context_for(&self, mesh: &Mesh) -> Context {
        self.context.for_arrays_of(mesh.array_bytes())
    }

    pub fn warnings(&mut self) -> &mut Warnings {
        &mut self.warnings
    }

    /// Whether no file can stand beside the output.
    fn is_stream(&self) -> bool {
        self.is_detached || is_special(self.path)
    }

    fn create(&self, path: &Path) -> Result<Output> {
        if path != self.path && self.is_stream() {
            return Err(Error::invalid("the output is several files, so it cannot go to a stream"));
        }
        if self.is_detached {
            return Output::detached(path, self.context.spill_folder().as_deref());
        }
        self.refuse_if_spared(path)?;
        Output::create(path)
    }

    /// Sends large working arrays to temporary files from now on.
    fn spool(&mut self) {
        self.context = self.context.spilling(true);
    }

    /// Checks the mesh, and chooses where its working arrays go.
    fn prepare(&mut self, mesh: &Mesh) -> Result<()> {
        self.context = self.context_for(mesh);
        mesh.verify_with(&self.context)
    }

    /// The mesh with what its file leaves implied spelled out, and with its colours baked if that is asked for.
    pub fn dress(&mut self, mesh: &Mesh) -> Result<Mesh> {
        self.prepare(mesh)?;
        let mesh = mesh.with_implicit_resolved(&self.context, &mut self.warnings)?;
        if self.settings.bake_colors { mesh.with_baked_colors(&self.context, &mut self.warnings) } else { Ok(mesh) }
    }

    pub fn write_mesh(&mut self, mesh: &Mesh, format: Format) -> Result<()> {
        self.prepare(mesh)?;
        // Faces that are made two-sided get a material, which must be the implied one if there is any.
        let needs_implied = self.settings.double_sided && mesh.assets.implied_material().is_some();
        let mesh = &match format {
            Format::Stl => mesh.clone(),
            Format::Dump | Format::Obj if !needs_implied => mesh.clone(),
            _ => mesh.with_implicit_resolved(&self.context, &mut self.warnings)?,
        };
        let mesh = &self.with_sides(mesh, format)?;
        match format {
            Format::Dump => {
                let mesh = self.for_dump(mesh)?;
                self.write_dump(&Contents::of(&mesh))
            }
            Format::Ply => ply::write(self, mesh),
            Format::Stl => stl::write(self, mesh),
            Format::Glb | Format::Gltf => gltf::write(self, mesh, None, format),
            Format::Obj => obj::write(self, mesh),
            Format::Obj8 => self.write_mesh_as_obj8(mesh),
        }
    }

    /// Writes glTF that keeps the document's animation.
    pub fn write_animated(&mut self, document: &Document, pose: &Pose, format: Format) -> Result<()> {
        let (mesh, rig) = document.rigged(pose, &self.context)?;
        self.prepare(&mesh)?;
        gltf::write(self, &mesh, Some(&rig), format)
    }

    pub fn write_dump(&mut self, contents: &Contents) -> Result<()> {
        let output = if self.is_detached { Output::detached(self.path, None)? } else { self.create(self.path)? };
        dump::write(contents, &output, &self.context)?;
        self.outputs.push(output);
        Ok(())
    }

    fn take_turn(&mut self) -> Result<()> {
        if self.turn.is_none() {
            self.turn = Some(Turn::wait(folder_of(self.path), &self.context)?);
        }
        Ok(())
    }

    fn approve(&mut self, strict: bool) -> Result<()> {
        self.warnings.in_file(&crate::diagnostics::printable::printable_path(self.path));
        if strict {
            self.warnings.deny()?;
        }
        self.context.check_cancelled()
    }

    /// Puts the files in place, unless `strict` and something was worth a warning.
    pub fn commit(mut self, strict: bool) -> Result<Warnings> {
        self.approve(strict)?;
        self.outputs.iter().try_for_each(Output::sync)?;
        if self.outputs.len() > 1 {
            self.take_turn()?;
            self.confirm_side_paths()?;
        }
        Output::commit_all(std::mem::take(&mut self.outputs))?;
        Ok(self.warnings)
    }

    /// Like [`Self::commit`], for a [detached](Self::detached) output.
    pub fn deliver(mut self, strict: bool, writer: &mut dyn Write) -> Result<Warnings> {
        self.approve(strict)?;
        self.outputs.iter().try_for_each(|output| output.copy_to(writer))?;
        Ok(self.warnings)
    }
}
