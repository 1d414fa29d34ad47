//! Turns a mesh into a document, or into one for each choice of its materials.

use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::exec::Context;
use crate::mesh::schema::Shape;
use crate::mesh::{Material, Mesh};
use crate::obj8::bake::Rows;
use crate::obj8::{ColoredPoint, Command, Document, Lod, Statement, Table, Vertex};
use crate::ops::{DrawRange, RenderBuffers, Shading};

fn is_finite(values: &[f32]) -> bool {
    values.iter().all(|value| value.is_finite())
}

fn finite_or_zero<const N: usize>(values: Option<&[f32; N]>) -> [f32; N] {
    values.copied().filter(|values| is_finite(values)).unwrap_or([0.0; N])
}

impl Document {
    /// A document that draws a mesh's faces and lines. Missing normals are computed, two-sidedness and alpha cutoffs
    /// are kept, and elements on positions that are not finite are dropped. Textures are for the caller to add.
    pub fn from_mesh(mesh: &Mesh) -> Result<Self> {
        let context = &Context::default();
        let draft = Draft::new(mesh, context)?;
        draft.document(&draft.ranges().iter().collect::<Vec<_>>(), true)
    }
}

/// A mesh with the single index and the normals that OBJ8 needs.
pub(crate) struct Draft<'a> {
    mesh: Mesh,
    buffers: RenderBuffers,
    context: &'a Context,
}

/// The attributes that a material asks for.
#[derive(Clone, Copy, Default, PartialEq)]
struct Attributes {
    double_sided: bool,
    cutoff: Option<f32>,
}

impl Attributes {
    fn of(material: &Material) -> Self {
        Self { double_sided: material.is_double_sided(), cutoff: material.alpha_cutoff().filter(|own| own.is_finite()) }
    }

    fn changes_from(self, earlier: Self) -> impl Iterator<Item = Command> {
        let cull = Statement::new(if self.double_sided { "ATTR_no_cull" } else { "ATTR_cull" }, "");
        let blend = match self.cutoff {
            Some(cutoff) => Statement::new("ATTR_no_blend", cutoff.to_string()),
            None => Statement::new("ATTR_blend", ""),
        };
        let changes = [(self.double_sided != earlier.double_sided, cull), (self.cutoff != earlier.cutoff, blend)];
        changes.into_iter().filter_map(|(differs, statement)| differs.then_some(Command::Attribute(statement)))
    }
}

impl<'a> Draft<'a> {
    pub fn new(mesh: &Mesh, context: &'a Context) -> Result<Self> {
        mesh.verify_with(context)?;
        let mut mesh = mesh.subdivided(Shape::Line, context)?;
        if mesh.faces().normal_indices().is_empty() {
            // A scan says nothing of smoothing, and flat faces would each need their own vertices.
            let shading = if mesh.states_smoothing() { Shading::Groups } else { Shading::Smooth };
            mesh = mesh.with_normals_in(shading, context)?;
        }
        Ok(Self { buffers: RenderBuffers::new(&mesh, context)?, mesh, context })
    }

    pub fn ranges(&self) -> &[DrawRange] {
        self.buffers.material_ranges()
    }

    fn has_place(&self, triangle: &[u32; 3]) -> bool {
        triangle.iter().all(|&vertex| is_finite(&self.buffers.positions()[vertex as usize]))
    }

    /// The ends of each line, unless one is not finite.
    fn segments(&self) -> impl Iterator<Item = Option<[ColoredPoint; 2]>> {
        let point = |index: u32| ColoredPoint {
            position: self.mesh.positions().narrow_at(index),
            color: self.mesh.colors().get(index as usize).map_or([1.0; 3], |color| finite_or_zero(Some(color))),
        };
        let segments = self.mesh.lines().position_indices().as_chunks::<2>().0;
        segments
            .iter()
            .map(move |ends| Some(ends.map(point)).filter(|ends| ends.iter().all(|end| is_finite(&end.position))))
    }

    /// How many values are replaced, and elements dropped, for not being finite.
    pub fn flaws(&self) -> u64 {
        let triangles = self.buffers.indices().as_chunks().0.iter().filter(|own| !self.has_place(own)).count();
        let segments = self.segments().filter(Option::is_none).count();
        let normals = self.buffers.normals().iter().filter(|own| !is_finite(*own)).count();
        let texcoords = self.buffers.texcoords().iter().filter(|own| !is_finite(*own)).count();
        (triangles + segments + normals + texcoords) as u64
    }

    /// A document with the triangles of `ranges`, and only the vertices that they use.
    pub fn document(&self, ranges: &[&DrawRange], with_lines: bool) -> Result<Document> {
        let line_ends = if with_lines { 2 * self.segments().flatten().count() } else { 0 };
        let total = ranges.iter().map(|range| range.indices.len()).sum::<usize>() + line_ends;
        u32::try_from(total).map_err(|_| Error::new(ErrorKind::Limit, format!("OBJ8 cannot hold {total} indices")))?;
        let mut indices = self.context.zeroed::<u32>(total)?;
        let mut commands = Vec::new();
        let mut corners = 0;
        let mut in_force = Attributes::default();
        for range in ranges {
            let offset = corners;
            let triangles = self.buffers.indices()[range.indices.clone()].as_chunks().0;
            for triangle in triangles.iter().filter(|own| self.has_place(own)) {
                indices[corners..corners + 3].copy_from_slice(triangle);
                corners += 3;
            }
            if corners > offset {
                let wanted = range.material.map(|own| Attributes::of(&self.mesh.materials()[own])).unwrap_or_default();
                commands.extend(wanted.changes_from(std::mem::replace(&mut in_force, wanted)));
                commands.push(Command::Triangles { offset: offset as u32, count: (corners - offset) as u32 });
            }
        }
        let mut document = Document::default();
        if corners > 0 {
            let rows = Rows::used_by(&indices[..corners], self.context)?;
            rows.renumber(&mut indices[..corners], 0, true, self.context)?;
            document.vertices = Table::shared(self.context.collect(rows.len(), |place| self.vertex(rows.at(place)))?);
        }
        if line_ends > 0 {
            let mut ends = self.context.zeroed::<ColoredPoint>(line_ends)?;
            ends.iter_mut().zip(self.segments().flatten().flatten()).for_each(|(slot, end)| *slot = end);
            indices[corners..].iter_mut().zip(0..).for_each(|(slot, end)| *slot = end);
            document.line_vertices = Table::shared(ends.into_bytes());
            commands.push(Command::Lines { offset: corners as u32, count: line_ends as u32 });
        }
        indices.truncate(corners + line_ends);
        document.indices = Table::shared(indices.into_bytes());
        document.lods.push(Lod::new(None, commands));
        Ok(document)
    }

    fn vertex(&self, row: usize) -> Vertex {
        Vertex {
            position: self.buffers.positions()[row],
            normal: finite_or_zero(self.buffers.normals().get(row)),
            texcoord: finite_or_zero(self.buffers.texcoords().get(row)),
        }
    }
}
