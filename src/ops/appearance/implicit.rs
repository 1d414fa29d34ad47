//! Makes explicit what a file only implies: which material, UDIM tile, texture coordinate and normal each face has.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use crate::assets::paths::{is_tiled, tile_path};
use crate::diagnostics::error::{Result, reserve};
use crate::diagnostics::printable::quoted;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::exec::Context;
use crate::exec::storage::bytes::Bytes;
use crate::mesh::material::Entry;
use crate::mesh::schema::{ArrayId, List, NO_NAME, Shape};
use crate::mesh::{Label, Material, Mesh, NO_INDEX, Property};
use crate::ops::binding::is_by_position_for_faces;

const FIRST_TILE: u32 = 1001;

impl Mesh {
    /// The same mesh with three things made explicit: indices for texture coordinates and normals that go by position,
    /// the material that its library implies, and one material for each UDIM tile. The faces and their order stay.
    pub(crate) fn with_implicit_resolved(&self, context: &Context, warnings: &mut Warnings) -> Result<Mesh> {
        self.verify_with(context)?;
        let mut mesh = Mesh { unverified: None, ..self.clone() };
        for list in [List::Texcoord, List::Normal] {
            if is_by_position_for_faces(&mesh, list) {
                let positions = mesh.arrays[ArrayId::Indices(Shape::Face, List::Position)].clone();
                mesh.arrays[ArrayId::Indices(Shape::Face, list)] = positions;
            }
        }
        if let Some(implied) = self.resolver().implied_material() {
            mesh.set_implied_material(None);
            mesh.assign_implied_material(implied, context, warnings)?;
        }
        mesh.split_tiles(context)?;
        Ok(mesh)
    }

    /// The same mesh with a normal at every corner, if it has smoothing groups or some normals. A mesh with neither is
    /// left alone, since viewers shade it flat by themselves.
    pub(crate) fn with_shading_normals(&self, context: &Context) -> Result<Mesh> {
        let is_flat = self.faces().normal_indices().is_empty()
            && self.faces().runs(Label::Smoothing).all(|run| run.name.is_none());
        if is_flat { Ok(self.clone()) } else { self.with_missing_normals(context) }
    }

    /// Gives `implied` to the faces that have no material. If it has a name, only faces with texture coordinates get
    /// it.
    fn assign_implied_material(
        &mut self,
        implied: &Material,
        context: &Context,
        warnings: &mut Warnings,
    ) -> Result<()> {
        let index = self.materials().len();
        let texcoords = self.faces().texcoord_indices();
        let is_nameless = implied.name().is_empty();
        let mut is_used = false;
        let runs = self.material_runs(context, |material, corners| {
            let fits = is_nameless || texcoords.get(corners.start).is_some_and(|&texcoord| texcoord != NO_INDEX);
            is_used |= material.is_none() && fits;
            material.or(fits.then_some(index))
        })?;
        if !is_used {
            return Ok(());
        }
        warnings.add(WarningKind::GuessedMaterial, None, || {
            if is_nameless {
                "gave the library's unnamed material to the faces that name no material".into()
            } else {
                format!(
                    "gave the faces the library's only material, {}, although no face names it",
                    quoted(implied.name())
                )
            }
        });
        let mut materials = self.materials().to_vec();
        let mut taken = materials.iter().map(|material| material.name().to_vec()).collect();
        materials.push(implied.renamed(&unique(if is_nameless { b"default" } else { implied.name() }, &mut taken)));
        self.arrays[ArrayId::Runs(Shape::Face, Label::Material)] = runs;
        self.set_materials(materials)
    }

    /// Replaces each UDIM material with one material for each tile in use. The first takes the original's index, and
    /// the others are appended.
    fn split_tiles(&mut self, context: &Context) -> Result<()> {
        let has_tiles = |material: &Material| material.maps().any(|map| is_tiled(map.path()));
        let originals = self.materials.clone();
        let tiled: Vec<bool> = originals.iter().map(has_tiles).collect();
        if !tiled.contains(&true) {
            return Ok(());
        }
        let mut materials = originals.to_vec();
        let mut taken = materials.iter().map(|material| material.name().to_vec()).collect();
        let mut known = HashMap::new();
        let mut is_replaced = vec![false; originals.len()];
        let runs = self.material_runs(context, |material, corners| {
            let Some(index) = material.filter(|&index| tiled[index]) else { return material };
            let tile = self.tile_of(corners);
            Some(*known.entry((index, tile)).or_insert_with(|| {
                let own = of_tile(&originals[index], tile, &mut taken);
                if std::mem::replace(&mut is_replaced[index], true) {
                    materials.push(own);
                    return materials.len() - 1;
                }
                materials[index] = own;
                index
            }))
        })?;
        self.arrays[ArrayId::Runs(Shape::Face, Label::Material)] = runs;
        self.set_materials(materials)
    }

    /// The UDIM tile that holds the centre of a face, or the nearest valid tile.
    fn tile_of(&self, corners: Range<usize>) -> u32 {
        let indices = self.faces().texcoord_indices().get(corners).unwrap_or_default();
        let own = || indices.iter().filter_map(|&index| self.texcoords().get(index as usize));
        let count = own().count() as f64;
        let [u, v] = [0, 1].map(|axis| (own().map(|uv| f64::from(uv[axis])).sum::<f64>() / count) as u32);
        FIRST_TILE + u.min(9) + 10 * v.min(898)
    }

    /// Builds new material runs for the faces. `choose` gets each face's material and corners, and returns its new
    /// material.
    pub(super) fn material_runs(
        &self,
        context: &Context,
        mut choose: impl FnMut(Option<usize>, Range<usize>) -> Option<usize>,
    ) -> Result<Bytes> {
        let faces = self.faces();
        let mut corners = faces.corners();
        let mut runs = Vec::<[u64; 2]>::new();
        for run in faces.runs(Label::Material) {
            for (face, corners) in run.elements.zip(&mut corners) {
                if face % (1 << 20) == 0 {
                    context.check_cancelled()?;
                }
                let name = choose(run.name, corners).map_or(NO_NAME, |name| name as u64);
                if runs.last().map_or(NO_NAME, |last| last[1]) != name {
                    reserve(&mut runs, 1)?;
                    runs.push([face as u64, name]);
                }
            }
        }
        Ok(Bytes::new(runs))
    }
}

/// Appends underscores to `name` until it is not in `taken`, and adds it there.
fn unique(name: &[u8], taken: &mut HashSet<Vec<u8>>) -> Vec<u8> {
    let mut name = name.to_vec();
    while !taken.insert(name.clone()) {
        name.push(b'_');
    }
    name
}

/// The material for one UDIM tile. Texture coordinates are not shifted, so the tile's image must repeat and not clamp.
fn of_tile(material: &Material, tile: u32, taken: &mut HashSet<Vec<u8>>) -> Material {
    let changed = |entry: Entry| match entry.property() {
        Property::Map(map) if is_tiled(map.path()) => {
            (tile_path(map.path(), tile), map.options().replace("-clamp on", "-clamp off"))
        }
        _ => (entry.value.to_vec(), entry.options.to_owned()),
    };
    let changes: Vec<_> = material.entries().map(changed).collect();
    let entries = material.entries().zip(&changes).map(|(entry, (value, options))| Entry { value, options, ..entry });
    let name = unique(&[material.name(), format!(".{tile}").as_bytes()].concat(), taken);
    Material::from_parts(&name, material.folder(), entries)
}
