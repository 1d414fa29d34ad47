//! Numbers all that the scene draws as one sequence of *rows*, each a vertex or an element.
//!
//! A placement has the rows of its mesh once for each instance. So any range of rows can be found by searching and
//! dividing, without a list of the instances, and a task can be part of a huge primitive or many tiny ones.

use std::collections::HashMap;

use super::accessor::Accessor;
use super::buffers::LoadedBuffers;
use super::damaged;
use super::materials::Materials;
use super::nodes::{MeshInstance, NodeNames};
use super::primitive::{MeshPlan, MeshPlanner, is_point_cloud};
use super::schema::Instancing;
use super::transform::{NodeTransform, SceneFrame};
use crate::diagnostics::error::{Error, ErrorKind, Result, reserve};
use crate::diagnostics::warning::Warnings;
use crate::mesh::schema::MOST_VERTICES;

pub(super) struct ScenePlan<'a> {
    /// Each has at least one row.
    pub placed: Vec<PlacedMesh>,
    pub meshes: HashMap<usize, MeshPlan<'a>>,
    pub rows: u64,
    pub frame: SceneFrame,
    /// For each list, whether it must have a row for every position, as in a point cloud.
    pub is_by_position: [bool; 3],
}

pub(super) struct PlacedMesh {
    pub mesh: usize,
    pub names: NodeNames,
    pub first_row: u64,
    /// The positions, texture coordinates and normals of the placements before it.
    pub before: [u64; 3],
    transform: NodeTransform,
    instances: Option<Box<Instances>>,
}

impl PlacedMesh {
    pub fn transform_of(&self, instance: usize) -> NodeTransform {
        let Some(instances) = &self.instances else { return self.transform };
        self.transform.after(&NodeTransform::from_parts(
            instances.translations.as_ref().map(|own| own.row(instance)),
            instances.rotations.as_ref().map(|own| own.row(instance)),
            instances.scales.as_ref().map(|own| own.row(instance)),
        ))
    }
}

/// The rows of `EXT_mesh_gpu_instancing`.
struct Instances {
    count: usize,
    translations: Option<Accessor>,
    rotations: Option<Accessor>,
    scales: Option<Accessor>,
}

impl Instances {
    fn open(json: &Instancing, mesh: usize, buffers: &mut LoadedBuffers) -> Result<Self> {
        let mut count = None;
        let mut open = |name: &str, width: usize| {
            let Some(index) = json.attributes.get(name) else { return Ok(None) };
            let accessor = Accessor::open(index.0, buffers)?;
            if accessor.width != width || *count.get_or_insert(accessor.count) != accessor.count {
                return Err(damaged(format!(
                    "the instances of `meshes[{mesh}]` have a {name} of the wrong type or count"
                )));
            }
            Ok(Some(accessor))
        };
        let (translations, rotations, scales) = (open("TRANSLATION", 3)?, open("ROTATION", 4)?, open("SCALE", 3)?);
        Ok(Self { count: count.unwrap_or(1), translations, rotations, scales })
    }
}

fn first_matrix(accessor: usize, buffers: &mut LoadedBuffers) -> Result<NodeTransform> {
    let matrices = Accessor::open(accessor, buffers)?;
    if matrices.width != 16 || matrices.count == 0 {
        return Err(damaged(format!("`accessors[{accessor}]` has no matrix for its skin")));
    }
    Ok(NodeTransform::from_matrix(&matrices.row(0)))
}

impl<'a> ScenePlan<'a> {
    pub fn new(
        placements: Vec<MeshInstance>,
        meshes: &[usize],
        materials: &'a Materials,
        frame: SceneFrame,
        buffers: &mut LoadedBuffers,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let is_point_cloud = is_point_cloud(buffers.gltf, meshes);
        let mut planner = MeshPlanner { buffers, materials, warnings, is_point_cloud };
        let plans = meshes.iter().map(|&mesh| Ok((mesh, planner.plan(mesh)?)));
        let meshes: HashMap<usize, MeshPlan> = plans.collect::<Result<_>>()?;

        let mut placed = Vec::new();
        let mut rows = 0u64;
        let mut counts = [0u64; 3];
        for MeshInstance { mesh, mut transform, instancing, inverse_binds, names } in placements {
            let plan = &meshes[&mesh];
            if let Some(accessor) = inverse_binds {
                transform = transform.after(&first_matrix(accessor, buffers)?);
            }
            let instances = instancing.map(|json| Instances::open(json, mesh, buffers).map(Box::new)).transpose()?;
            let copies = instances.as_ref().map_or(1, |instances| instances.count as u64);
            if copies == 0 || plan.rows == 0 {
                continue;
            }
            reserve(&mut placed, 1)?;
            placed.push(PlacedMesh { mesh, names, first_row: rows, before: counts, transform, instances });
            rows = rows.saturating_add(copies.saturating_mul(plan.rows));
            counts = [0, 1, 2].map(|list| counts[list].saturating_add(copies.saturating_mul(plan.counts[list])));
        }
        buffers.check_rows(rows)?;
        if counts[0] > MOST_VERTICES {
            let message = format!("the scene has {} positions, more than the limit of {MOST_VERTICES}", counts[0]);
            return Err(Error::new(ErrorKind::Limit, message));
        }
        Ok(Self { placed, meshes, rows, frame, is_by_position: counts.map(|count| is_point_cloud && count > 0) })
    }

    /// Whether no position is moved, so that f32 holds them all exactly.
    pub fn keeps_positions(&self) -> bool {
        let is_in_place = |own: &PlacedMesh| own.transform == NodeTransform::IDENTITY && own.instances.is_none();
        self.frame.center.is_none() && self.placed.iter().all(is_in_place)
    }
}
