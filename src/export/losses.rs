//! Tells the caller, once, what an output leaves out.

use std::path::{Path, PathBuf};

use super::Export;
use crate::assets::files::find_texture;
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::WarningKind;
use crate::geometry::defects::unused_positions;
use crate::mesh::{Label, Material, Mesh, TextureMap};
use crate::storage::file::folder_of;
use crate::text::printable::quoted;

/// Something that a mesh may have.
#[derive(Clone, Copy)]
pub(super) enum Content {
    Texcoords,
    Normals,
    Colors,
    Alphas,
    Weights,
    Depths,
    Lines,
    Points,
    Names(Label),
}

/// What no format but OBJ and the dump holds.
pub(super) const RARELY_HELD: [Content; 4] =
    [Content::Weights, Content::Depths, Content::Names(Label::Group), Content::Names(Label::Smoothing)];

/// The names of those of `contents` that the mesh has.
pub(super) fn present(mesh: &Mesh, contents: &[Content]) -> Vec<&'static str> {
    let describe = |content: Content| match content {
        Content::Texcoords => ("texture coordinates", mesh.texcoords().len()),
        Content::Normals => ("normals", mesh.normals().len()),
        Content::Colors => ("vertex colours", mesh.colors().len()),
        Content::Alphas => ("vertex opacity", mesh.alphas().len()),
        Content::Weights => ("vertex weights", mesh.weights().len()),
        Content::Depths => ("third texture coordinates", mesh.texcoord_depths().len()),
        Content::Lines => ("lines", mesh.lines().len()),
        Content::Points => ("point elements", mesh.points().len()),
        Content::Names(label) => {
            (["objects", "groups", "materials", "smoothing groups"][label as usize], mesh.names(label).len())
        }
    };
    contents
        .iter()
        .chain(&RARELY_HELD)
        .map(|&content| describe(content))
        .filter(|&(_, count)| count > 0)
        .map(|(name, _)| name)
        .collect()
}

impl Export<'_> {
    pub(super) fn warn_lost(&mut self, format: &str, lost: &[&str]) {
        if !lost.is_empty() {
            self.warnings.add_note(WarningKind::NotWritten, format!("the {format} leaves out: {}", lost.join(", ")));
        }
    }

    pub(super) fn warn_replaced(&mut self, count: u64, what: &str) {
        if count > 0 {
            self.warnings.add_note(WarningKind::ValueReplaced, format!("{what}: {count}"));
        }
    }

    /// For a format that has positions only as the corners of elements.
    pub(super) fn unused(&self, mesh: &Mesh) -> Result<Option<&'static str>> {
        let is_lost = !mesh.is_point_cloud() && self.control.install(|| unused_positions(mesh))? > 0;
        Ok(is_lost.then_some("positions that nothing uses"))
    }

    /// For a format that keeps a texture's path as written.
    pub(super) fn expect_beside(&mut self, library_folder: &[u8], path: &[u8]) {
        if find_texture(folder_of(self.path), library_folder, path).is_none() {
            let message =
                || format!("the texture {} is not beside the output; its path is kept as written", quoted(path));
            self.warnings.add(WarningKind::MissingTexture, None, message);
        }
    }

    /// The texture's file, or `None` with a warning.
    pub(super) fn locate(&mut self, mesh: &Mesh, material: &Material, map: TextureMap) -> Option<PathBuf> {
        let found = mesh.find_texture(material, map);
        if found.is_none() {
            self.warnings
                .add(WarningKind::MissingTexture, None, || format!("cannot find the texture {}", quoted(map.path())));
        }
        found
    }

    /// How the output should name the texture: by its path from the output's folder, or as written if it is missing.
    pub(super) fn texture_reference(&mut self, mesh: &Mesh, material: &Material, map: TextureMap) -> Vec<u8> {
        self.locate(mesh, material, map).and_then(|found| self.path_to(&found)).unwrap_or_else(|| map.path().to_vec())
    }

    /// The way from the output's folder to `file`, with `/` between its parts.
    pub(super) fn path_to(&self, file: &Path) -> Option<Vec<u8>> {
        let (from, to) =
            (folder_of(self.path).canonicalize().ok()?, folder_of(file).canonicalize().ok()?.join(file.file_name()?));
        let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
        let (up, down) =
            (from.iter().skip(shared).map(|_| &b".."[..]), to.iter().skip(shared).map(|part| part.as_encoded_bytes()));
        (shared > 0).then(|| up.chain(down).collect::<Vec<_>>().join(&b'/'))
    }
}
