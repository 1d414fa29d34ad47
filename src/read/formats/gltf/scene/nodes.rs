//! Walks the nodes of the default scene, and lists where each mesh is placed.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::schema::{Gltf, Instancing, Whole};
use super::transform::NodeTransform;
use super::{damaged, entry, leave_out, plain_name};
use crate::diagnostics::error::{Error, ErrorKind, Result, reserve};
use crate::diagnostics::warning::Warnings;
use crate::exec::Context;

/// How often nodes may be reached again. Forty nodes that each have the next as two children would place 10¹² meshes.
const MOST_REVISITS: usize = 1 << 19;

/// One use of a mesh.
pub(super) struct MeshInstance<'a> {
    pub mesh: usize,
    pub transform: NodeTransform,
    pub instancing: Option<&'a Instancing>,
    /// For a skinned mesh, the accessor whose first matrix applies before `transform`.
    pub inverse_binds: Option<usize>,
    pub names: NodeNames,
}

/// The outermost name on the way to a node is its object, and the innermost its group.
#[derive(Clone, Default)]
pub(super) struct NodeNames {
    pub object: Arc<str>,
    pub group: Arc<str>,
}

impl NodeNames {
    fn with(&self, name: &Arc<str>) -> Self {
        if name.is_empty() || *name == self.object {
            self.clone()
        } else if self.object.is_empty() {
            Self { object: name.clone(), group: Arc::default() }
        } else {
            Self { object: self.object.clone(), group: name.clone() }
        }
    }
}

/// A node on the way down from a root.
struct Ancestor<'a> {
    /// `None` for the scene itself.
    node: Option<usize>,
    children: std::slice::Iter<'a, Whole>,
    transform: NodeTransform,
    names: NodeNames,
}

/// The nodes of the default scene. A file without scenes shows every node that is no child.
fn roots(gltf: &Gltf, warnings: &mut Warnings) -> Result<Vec<Whole>> {
    if gltf.scenes.len() > 1 {
        leave_out(warnings, "the scenes other than the default one");
    }
    if !gltf.scenes.is_empty() {
        return Ok(entry(&gltf.scenes, "scenes", gltf.scene.unwrap_or_default().0)?.nodes.clone());
    }
    let children: BTreeSet<usize> = gltf.nodes.iter().flat_map(|node| &node.children).map(|child| child.0).collect();
    Ok((0..gltf.nodes.len()).filter(|node| !children.contains(node)).map(Whole).collect())
}

pub(super) fn walk<'a>(gltf: &'a Gltf, context: &Context, warnings: &mut Warnings) -> Result<Vec<MeshInstance<'a>>> {
    if gltf.nodes.is_empty() && gltf.scenes.iter().all(|scene| scene.nodes.is_empty()) {
        let placements = gltf.meshes.iter().enumerate().map(|(mesh, json)| {
            let names = NodeNames::default().with(&plain_name(&json.name).into());
            MeshInstance { mesh, transform: NodeTransform::IDENTITY, instancing: None, inverse_binds: None, names }
        });
        return Ok(placements.collect());
    }
    let roots = roots(gltf, warnings)?;
    let transform = NodeTransform::IDENTITY;
    // A stack of its own, since a chain of nodes can be deeper than that of a thread.
    let mut path = vec![Ancestor { node: None, children: roots.iter(), transform, names: NodeNames::default() }];
    let mut is_on_path = vec![false; gltf.nodes.len()];
    let mut known_names: Vec<Option<Arc<str>>> = vec![None; gltf.nodes.len()];
    let mut visits = 0;
    let mut placements = Vec::new();
    let mut skinned = Vec::new();
    let first_joints = gltf.skins.iter().filter_map(|skin| skin.joints.first());
    let mut joints: HashMap<usize, Option<NodeTransform>> = first_joints.map(|joint| (joint.0, None)).collect();
    while let Some(parent) = path.last_mut() {
        let Some(&Whole(index)) = parent.children.next() else {
            if let Some(node) = parent.node {
                is_on_path[node] = false;
            }
            path.pop();
            continue;
        };
        let node = entry(&gltf.nodes, "nodes", index)?;
        if is_on_path[index] {
            return Err(damaged(format!("the nodes form a cycle: `nodes[{index}]` is its own ancestor")));
        }
        visits += 1;
        if visits > gltf.nodes.len() + MOST_REVISITS {
            let message =
                format!("nodes with several parents are repeated more than the limit of {MOST_REVISITS} times");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        context.check_cancelled()?;
        if node.extensions.visibility.as_ref().is_some_and(|visibility| visibility.visible == Some(false)) {
            leave_out(warnings, "the hidden nodes");
            continue;
        }
        let mesh = node.mesh.map(|mesh| entry(&gltf.meshes, "meshes", mesh.0)).transpose()?;
        let name = known_names[index].get_or_insert_with(|| match (plain_name(&node.name), mesh) {
            (own, Some(mesh)) if own.is_empty() => plain_name(&mesh.name).into(),
            (own, _) => own.into(),
        });
        let names = parent.names.with(name);
        let transform = parent.transform.after(&NodeTransform::of(node));
        if let Some(joint) = joints.get_mut(&index) {
            joint.get_or_insert(transform);
        }
        if let Some(Whole(mesh)) = node.mesh {
            skinned.extend(node.skin.map(|skin| (placements.len(), skin.0)));
            let instancing = node.extensions.instancing.as_deref();
            reserve(&mut placements, 1)?;
            placements.push(MeshInstance { mesh, transform, instancing, inverse_binds: None, names: names.clone() });
        }
        is_on_path[index] = true;
        reserve(&mut path, 1)?;
        path.push(Ancestor { node: Some(index), children: node.children.iter(), transform, names });
    }
    // A skinned mesh ignores its node. Moving all of it with its first joint puts its bind pose where the skeleton is.
    for (place, skin) in skinned {
        leave_out(warnings, "the skins");
        let skin = gltf.skins.get(skin);
        let joint = skin.and_then(|skin| joints[&skin.joints.first()?.0]);
        placements[place].transform = joint.unwrap_or(NodeTransform::IDENTITY);
        placements[place].inverse_binds = joint.and(skin).and_then(|skin| Some(skin.inverse_bind_matrices?.0));
    }
    Ok(placements)
}

/// The distinct meshes that are placed, in the file's order.
pub(super) fn meshes_of(placements: &[MeshInstance]) -> Vec<usize> {
    placements.iter().map(|placement| placement.mesh).collect::<BTreeSet<_>>().into_iter().collect()
}
