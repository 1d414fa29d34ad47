//! Checks the primitives of one mesh, and numbers their vertices and elements.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use super::accessor::Accessor;
use super::buffers::LoadedBuffers;
use super::compressed::{INDICES, PrimitiveId};
use super::materials::{MaterialUse, Materials};
use super::schema::{Gltf, PrimitiveEntry};
use super::topology::{Connectivity, DrawMode};
use super::vertices::VertexSet;
use super::{damaged, entry, is_local, leave_out};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::printable::quoted;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::read::ingest::Attribute;

const TRIANGLES: usize = 4;

/// Its rows are its vertices, unless an earlier primitive of the mesh has the same, and then its elements.
pub(super) struct PrimitivePlan<'a> {
    pub id: PrimitiveId,
    /// Counted from the first of the mesh.
    pub first_row: u64,
    pub vertices: Option<Box<VertexSet>>,
    pub vertex_count: usize,
    /// Where its positions, texture coordinates and normals start among those of the mesh, if it has them.
    pub first_vertex: [Option<u64>; 3],
    pub topology: Connectivity,
    pub element_count: usize,
    pub material: &'a [u8],
}

impl PrimitivePlan<'_> {
    pub fn vertex_rows(&self) -> u64 {
        if self.vertices.is_some() { self.vertex_count as u64 } else { 0 }
    }

    pub fn rows(&self) -> u64 {
        self.vertex_rows() + self.element_count as u64
    }
}

#[derive(Default)]
pub(super) struct MeshPlan<'a> {
    /// Each has at least one row.
    pub primitives: Vec<PrimitivePlan<'a>>,
    pub rows: u64,
    /// Its positions, texture coordinates and normals.
    pub counts: [u64; 3],
}

/// What decides the values of a primitive's vertices: its accessors, and the bits of its material's factors.
type VertexKey = ([Option<usize>; 4], [[u64; 3]; 2], Option<[u32; 3]>, bool);

pub(super) fn place_of((mesh, primitive): PrimitiveId) -> String {
    format!("`meshes[{mesh}].primitives[{primitive}]`")
}

/// Whether the scene is only points that are listed once each. It then needs no elements.
pub(super) fn is_point_cloud(gltf: &Gltf, meshes: &[usize]) -> bool {
    let is_points = |own: &PrimitiveEntry| own.mode.is_some_and(|mode| mode.0 == 0) && own.indices.is_none();
    meshes.iter().flat_map(|&mesh| &gltf.meshes[mesh].primitives).all(is_points)
}

pub(super) struct MeshPlanner<'p, 'a, 'm> {
    pub buffers: &'p mut LoadedBuffers<'a>,
    pub materials: &'m Materials,
    pub warnings: &'p mut Warnings,
    pub is_point_cloud: bool,
}

impl<'m> MeshPlanner<'_, '_, 'm> {
    pub fn plan(&mut self, mesh: usize) -> Result<MeshPlan<'m>> {
        let setup = self.buffers.request.setup;
        let mut plan = MeshPlan::default();
        // Exporters often give all primitives of a mesh one list of vertices, which must not be repeated for each.
        let mut shared = HashMap::new();
        for (number, json) in self.buffers.gltf.meshes[mesh].primitives.iter().enumerate() {
            setup.context.check_cancelled()?;
            match self.add((mesh, number), json, &mut plan, &mut shared) {
                Err(error) if is_local(&error) => {
                    let message = format!("{}: {}", place_of((mesh, number)), error.message());
                    if !setup.settings.skip_invalid {
                        return Err(Error::new(error.kind(), message).skippable());
                    }
                    self.warnings.add(WarningKind::SkippedInvalid, None, || format!("skipped {message}"));
                }
                other => other?,
            }
            self.buffers.check_rows(plan.rows)?;
        }
        Ok(plan)
    }

    fn add(
        &mut self,
        id: PrimitiveId,
        json: &PrimitiveEntry,
        plan: &mut MeshPlan<'m>,
        shared: &mut HashMap<VertexKey, [Option<u64>; 3]>,
    ) -> Result<()> {
        let material = self.materials.used_as(json.material.map(|index| index.0));
        let texcoord_name = format!("TEXCOORD_{}", material.texcoord_set);
        let names = ["POSITION", &texcoord_name, "NORMAL", "COLOR_0"];
        self.warn_of_unread(json, &names);
        let Some(vertices) = self.vertices(id, json, names, material)? else {
            leave_out(self.warnings, "primitives that have no positions");
            return Ok(());
        };
        let vertex_count = vertices.positions.count;
        let topology = self.topology(id, json, vertex_count)?;
        let key = (
            names.map(|name| json.attributes.get(name).map(|index| index.0)),
            vertices.uv_transform.0.map(|row| row.map(f64::to_bits)),
            vertices.tint.map(|tint| tint.map(f32::to_bits)),
            vertices.shows_alpha,
        );
        let can_share = json.extensions.draco.is_none();
        let (first_vertex, vertices) = match shared.get(&key).filter(|_| can_share) {
            Some(&first_vertex) => (first_vertex, None),
            None => {
                let is_present = [true, vertices.texcoords.is_some(), vertices.normals.is_some()];
                let mut first_vertex = [None; 3];
                for list in (0..3).filter(|&list| is_present[list]) {
                    first_vertex[list] = Some(plan.counts[list]);
                    plan.counts[list] += vertex_count as u64;
                }
                if can_share {
                    shared.insert(key, first_vertex);
                }
                (first_vertex, Some(Box::new(vertices)))
            }
        };
        let primitive = PrimitivePlan {
            id,
            first_row: plan.rows,
            vertices,
            vertex_count,
            first_vertex,
            element_count: if self.is_point_cloud { 0 } else { topology.element_count() },
            topology,
            material: &material.name,
        };
        if primitive.rows() > 0 {
            plan.rows += primitive.rows();
            plan.primitives.push(primitive);
        }
        Ok(())
    }

    fn warn_of_unread(&mut self, json: &PrimitiveEntry, read: &[&str]) {
        if !json.targets.is_empty() {
            leave_out(self.warnings, "the morph targets");
        }
        // Tangents are computed again when they are needed, and a skin has a warning of its own.
        let needs_no_word = |name: &str| ["TANGENT", "JOINTS_", "WEIGHTS_"].iter().any(|start| name.starts_with(start));
        for name in json.attributes.keys().filter(|name| !read.contains(&name.as_str()) && !needs_no_word(name)) {
            leave_out(self.warnings, &format!("the attribute {}", quoted(name.as_bytes())));
        }
    }

    fn attribute(
        &mut self,
        id: PrimitiveId,
        json: &PrimitiveEntry,
        name: &str,
        widths: RangeInclusive<usize>,
    ) -> Result<Option<Accessor>> {
        let Some(index) = json.attributes.get(name) else { return Ok(None) };
        let accessor = match self.buffers.unpacked.array(id, name)? {
            Some(mut unpacked) => {
                unpacked.is_normalized = entry(&self.buffers.gltf.accessors, "accessors", index.0)?.normalized;
                unpacked
            }
            None => Accessor::open(index.0, self.buffers)?,
        };
        if !widths.contains(&accessor.width) {
            return Err(damaged(format!("its {name} has {} numbers a vertex", accessor.width)));
        }
        Ok(Some(accessor))
    }

    fn vertices(
        &mut self,
        id: PrimitiveId,
        json: &PrimitiveEntry,
        [position_name, texcoord_name, normal_name, color_name]: [&str; 4],
        material: &MaterialUse,
    ) -> Result<Option<VertexSet>> {
        let Some(positions) = self.attribute(id, json, position_name, 3..=3)? else { return Ok(None) };
        let skipped = &self.buffers.request.setup.settings.skipped;
        let mut optional = |name: &str, attribute: Attribute, widths: RangeInclusive<usize>| {
            if skipped.contains(&attribute) {
                return Ok(None);
            }
            match self.attribute(id, json, name, widths)? {
                Some(own) if own.count < positions.count => {
                    Err(damaged(format!("it has {} positions, but {} rows of {name}", positions.count, own.count)))
                }
                other => Ok(other),
            }
        };
        let texcoords = optional(texcoord_name, Attribute::Texcoords, 2..=4)?;
        let normals = optional(normal_name, Attribute::Normals, 3..=4)?;
        let mut colors = optional(color_name, Attribute::Colors, 3..=4)?;
        if let Some(colors) = &mut colors {
            // Whole numbers can mean nothing else here, though some exporters forget to say so.
            colors.is_normalized = true;
        }
        // A cloud has no materials, so its vertices take their colour.
        let has_colors = colors.is_some() || (self.is_point_cloud && material.tint != [1.0; 3]);
        Ok(Some(VertexSet {
            positions,
            texcoords,
            normals,
            shows_alpha: material.shows_alpha && colors.as_ref().is_some_and(|colors| colors.width == 4),
            colors,
            uv_transform: material.uv_transform,
            tint: has_colors.then_some(material.tint),
        }))
    }

    fn topology(&mut self, id: PrimitiveId, json: &PrimitiveEntry, vertex_count: usize) -> Result<Connectivity> {
        let mut mode = DrawMode::from_code(json.mode.map_or(TRIANGLES, |mode| mode.0))?;
        let indices = match self.buffers.unpacked.array(id, INDICES)? {
            Some(_) if mode == DrawMode::Points => None,
            Some(triangles) => {
                // Draco gives separate triangles, even for a strip.
                mode = DrawMode::Triangles;
                Some(triangles)
            }
            None => json.indices.map(|index| Accessor::open(index.0, self.buffers)).transpose()?,
        };
        if indices.as_ref().is_some_and(|indices| !indices.holds_indices()) {
            return Err(damaged("its indices are not single whole numbers"));
        }
        let topology = Connectivity { mode, length: indices.as_ref().map_or(vertex_count, |own| own.count), indices };
        if topology.is_short() {
            let message = || format!("{} ends inside a {}", place_of(id), mode.shape().noun());
            self.warnings.add(WarningKind::ShortElement, None, message);
        }
        Ok(topology)
    }
}
