//! Turns a pose into a mesh.

mod build;
mod material_set;
mod plan;
mod rows;

use std::collections::BTreeSet;

pub(crate) use self::build::PosedMeshBuilder;
pub(crate) use self::build::VertexArrays;
pub(crate) use self::plan::{BakePlan, DrawCall};
pub(crate) use self::rows::Rows;
use super::draw::PoseFrame;
use super::{Document, Pose};
use crate::diagnostics::error::Result;
use crate::diagnostics::printable::quoted;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::exec::Context;
use crate::mesh::Mesh;
use crate::mesh::schema::Shape;

/// The most datarefs that a warning lists.
const MOST_NAMED: usize = 10;

impl Document {
    /// The visible triangles, lines and light points of a pose as a mesh, transformed, with counter-clockwise fronts.
    ///
    /// Each combination of textures and of the attributes that change a surface's appearance becomes a material.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Invalid`](crate::ErrorKind::Invalid) if the document fails [`validate`](Self::validate), or the
    /// pose has a level of detail that the document lacks or a value that is not finite.
    /// [`ErrorKind::Limit`](crate::ErrorKind::Limit) if the pose needs too many vertices, materials or attributes, or
    /// draws its tables so many times over that a small file would give a huge mesh.
    /// [`ErrorKind::Memory`](crate::ErrorKind::Memory) if the mesh does not fit in memory.
    pub fn bake(&self, pose: &Pose) -> Result<Mesh> {
        self.validate()?;
        let mut warnings = Warnings::default();
        let mut mesh = self.bake_valid(pose, &Context::default(), None, &mut warnings)?;
        mesh.warnings = warnings.into_vec();
        Ok(mesh)
    }

    pub(crate) fn bake_valid(
        &self,
        pose: &Pose,
        context: &Context,
        memory_limit: Option<u64>,
        warnings: &mut Warnings,
    ) -> Result<Mesh> {
        let plan = self.plan(pose, self.indices.len(), warnings)?;
        PosedMeshBuilder { document: self, arrays: None, context, memory_limit }.build(plan)
    }

    /// Gives the same mesh as [`bake_valid`](Self::bake_valid), from `arrays` in place of the document's own tables.
    pub(crate) fn bake_arrays(
        &self,
        arrays: VertexArrays,
        pose: &Pose,
        context: &Context,
        memory_limit: Option<u64>,
        warnings: &mut Warnings,
    ) -> Result<Mesh> {
        let plan = self.plan(pose, arrays.indices.len(), warnings)?;
        PosedMeshBuilder { document: self, arrays: Some(arrays), context, memory_limit }.build(plan)
    }

    fn plan<'a>(&'a self, pose: &'a Pose, index_count: usize, warnings: &mut Warnings) -> Result<BakePlan<'a>> {
        self.warn_of_unused(pose, warnings);
        let mut plan = BakePlan::new(self, pose, index_count);
        let mut hiding = BTreeSet::new();
        let mut hides_faces = false;
        self.walk(pose, PoseFrame::ROOT, |command, frame, site| {
            frame.follow(command, pose);
            let Some(drawn) = DrawCall::of(command, site) else { return Ok(()) };
            let Some(range) = frame.hidden_by else { return plan.add(drawn, site, &frame.matrix, None) };
            hides_faces |= drawn.shape == Shape::Face;
            if hiding.len() <= MOST_NAMED {
                hiding.insert(range.dataref.as_deref().unwrap_or("none"));
            }
            Ok(())
        })?;
        let left = if hides_faces { plan.shapes[Shape::Face as usize].corners } else { plan.corners() };
        if left == 0 && !hiding.is_empty() {
            let hidden = if plan.corners() == 0 { "everything" } else { "every triangle" };
            let mut names: Vec<String> = hiding.iter().take(MOST_NAMED).map(|name| quoted(name.as_bytes())).collect();
            if hiding.len() > MOST_NAMED {
                names.push("and more".into());
            }
            let message = || format!("the pose hides {hidden}, through the datarefs {}", names.join(", "));
            warnings.add(WarningKind::Invisible, None, message);
            warnings.suggest(WarningKind::Invisible, &["pose"]);
        }
        Ok(plan)
    }

    fn warn_of_unused(&self, pose: &Pose, warnings: &mut Warnings) {
        let known = if pose.datarefs.is_empty() { Vec::new() } else { self.datarefs() };
        for name in pose.datarefs.keys().filter(|name| known.binary_search(&name.as_str()).is_err()) {
            warnings.add(WarningKind::UnusedDataref, None, || {
                format!("the file does not use the dataref {}", quoted(name.as_bytes()))
            });
        }
        for name in pose.conditions.keys().filter(|name| !self.tests_condition(name)) {
            warnings.add_note(WarningKind::UnusedOption, format!("no IF tests {}", quoted(name.as_bytes())));
        }
    }
}
