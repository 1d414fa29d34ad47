//! Writers, one a format. Each puts its output in place whole or not at all.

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
mod sections;
mod stl;

use std::path::{Path, PathBuf};

use same_file::Handle;

pub use self::format::Format;
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::warning::Warnings;
use crate::mesh::schema::PerArray;
use crate::mesh::{Encoding, Mesh};
use crate::pipeline::Control;
use crate::pipeline::Workspace;
use crate::storage::column::Stored;
use crate::storage::output::{Output, scratch_folder};

/// Above this many bytes of arrays, working arrays go to temporary files.
const LARGEST_IN_MEMORY: usize = 128 << 20;

/// One output, and the files that go with it.
pub(crate) struct Export<'a> {
    path: &'a Path,
    control: &'a Control,
    /// The file being converted, which must not be written over.
    input: Option<Handle>,
    workspace: Workspace,
    warnings: Warnings,
    outputs: Vec<Output>,
}

impl<'a> Export<'a> {
    /// Fails early if `path` is the input or cannot be created.
    pub fn new(path: &'a Path, input: Option<Handle>, control: &'a Control) -> Result<Self> {
        let export = Self {
            path,
            control,
            input,
            workspace: Workspace::new(control, None),
            warnings: Warnings::default(),
            outputs: Vec::new(),
        };
        export.create(path)?;
        Ok(export)
    }

    pub fn scratch_folder(&self) -> PathBuf {
        scratch_folder(self.path)
    }

    pub fn warnings(&mut self) -> &mut Warnings {
        &mut self.warnings
    }

    fn create(&self, path: &Path) -> Result<Output> {
        if path.is_file() && self.input.is_some() && Handle::from_path(path).ok() == self.input {
            return Err(Error::invalid("the output would replace the input")
                .in_path(path)
                .with_help("choose another name"));
        }
        Output::create(path)
    }

    /// Checks the mesh, and chooses where its working arrays go.
    fn prepare(&mut self, mesh: &Mesh) -> Result<()> {
        if mesh.arrays().map(|array| array.bytes.len()).sum::<usize>() > LARGEST_IN_MEMORY {
            self.workspace = Workspace::new(self.control, Some(self.scratch_folder()));
        }
        mesh.verify_with(self.control)
    }

    pub fn write_mesh(&mut self, mesh: &Mesh, format: Format) -> Result<()> {
        self.prepare(mesh)?;
        match format {
            Format::Dump => {
                self.write_dump(&PerArray::from_fn(|id| Stored::Bytes(mesh.arrays[id].clone())), mesh.encoding)
            }
            Format::Ply => ply::write(self, mesh),
            Format::Stl => stl::write(self, mesh),
            Format::Glb | Format::Gltf => gltf::write(self, mesh, format == Format::Glb),
            Format::Obj => obj::write(self, mesh),
            Format::Obj8 => self.write_mesh_as_obj8(mesh),
        }
    }

    pub fn write_dump(&mut self, arrays: &PerArray<Stored>, encoding: Encoding) -> Result<()> {
        let output = self.create(self.path)?;
        dump::write(arrays, encoding, &output, self.control)?;
        self.outputs.push(output);
        Ok(())
    }

    /// Puts the files in place, unless `strict` and something was worth a warning.
    pub fn commit(mut self, strict: bool) -> Result<Warnings> {
        self.warnings.in_file(&crate::text::printable::printable_path(self.path));
        if strict {
            self.warnings.deny()?;
        }
        self.control.check_cancelled()?;
        Output::commit_all(self.outputs)?;
        Ok(self.warnings)
    }
}

/// The caller's choices about outputs.
#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {}
