//! The caller's choices about outputs.

use std::collections::HashSet;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;

use super::{Export, Format};
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::WarningKind;
use crate::exec::storage::bytes::Bytes;
use crate::mesh::material::DOUBLE_SIDED;
use crate::mesh::schema::{ArrayId, NO_NAME, Shape};
use crate::mesh::{Label, Material, Mesh};
use crate::text::choice::choices;

/// What gets a node of its own in glTF. It parses from its name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Nodes {
    /// `group`: each object, and under it each of its groups.
    #[default]
    Group,
    /// `object`: each object.
    Object,
    /// `none`: one node holds everything.
    None,
}

choices!(Nodes { Group = "group", Object = "object", None = "none" });

#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub copy_textures: bool,
    pub keep_texture_paths: bool,
    pub bake_colors: bool,
    pub double_sided: bool,
    pub animate: bool,
    pub split_textures: bool,
    pub nodes: Nodes,
    pub max_texture: Option<NonZeroU32>,
    /// The real paths of files that no output may replace.
    pub spared: Arc<HashSet<PathBuf>>,
}

impl Export<'_> {
    /// Says which of the caller's choices mean nothing for this format.
    pub fn warn_of_unused_settings(&mut self, format: Format) {
        let settings = &self.settings;
        let is_gltf = matches!(format, Format::Glb | Format::Gltf);
        let unused = [
            (settings.nodes != Nodes::default() && !is_gltf, "only glTF has nodes"),
            (settings.split_textures && format != Format::Obj8, "only OBJ8 is split by texture"),
            (
                settings.double_sided && matches!(format, Format::Ply | Format::Stl),
                "PLY and STL have no two-sided faces",
            ),
            (
                (settings.copy_textures || settings.max_texture.is_some()) && format == Format::Stl,
                "STL has no textures",
            ),
            (
                settings.keep_texture_paths && matches!(format, Format::Glb | Format::Stl),
                "GLB and STL have no texture paths",
            ),
        ];
        for (_, note) in unused.into_iter().filter(|(applies, _)| *applies) {
            self.warnings.add_note(WarningKind::UnusedOption, note.into());
        }
    }

    /// The mesh with every face two-sided, if that is asked for. glTF sees to it by itself.
    pub(super) fn with_sides(&self, mesh: &Mesh, format: Format) -> Result<Mesh> {
        let mut mesh = mesh.clone();
        if !self.settings.double_sided || !matches!(format, Format::Dump | Format::Obj | Format::Obj8) {
            return Ok(mesh);
        }
        let mut materials = mesh.materials().to_vec();
        let plain = materials.len();
        let runs = mesh.faces().runs(Label::Material);
        let runs: Vec<[u64; 2]> =
            runs.map(|run| [run.elements.start as u64, run.name.map_or(NO_NAME, |own| own as u64)]).collect();
        if runs.iter().any(|run| run[1] == NO_NAME) {
            let names = (0..).map(|number| format!("double_sided_{number}"));
            let is_free = |name: &String| materials.iter().all(|material| material.name() != name.as_bytes());
            let name = names.into_iter().find(is_free).expect("the names are endless");
            materials.push(Material::new(name));
            let named = |[first, name]: [u64; 2]| [first, if name == NO_NAME { plain as u64 } else { name }];
            mesh.arrays[ArrayId::Runs(Shape::Face, Label::Material)] =
                Bytes::new(runs.into_iter().map(named).collect::<Vec<_>>());
        }
        mesh.set_materials(materials.into_iter().map(|material| material.with(DOUBLE_SIDED, b"1".to_vec())).collect())?;
        Ok(Mesh { unverified: None, ..mesh })
    }
}
