//! Reads the faces of the input mesh as patches of triangles, one patch for each span of faces.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytemuck::Pod;
use hashbrown::HashMap;

use super::face_values::{FACE_WIDTH, FaceValues};
use super::patch::{Patch, VertexFormat};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::exec::Context;
use crate::mesh::origin::is_finite;
use crate::mesh::properties::Owner;
use crate::mesh::schema::{ArrayId, List, Shape};
use crate::mesh::{Label, Mesh, Positions, Precision, Span};
use crate::ops::binding::is_by_position;
use crate::ops::labels::joint_runs;
use crate::ops::polygon::Triangulator;
use crate::ops::reshape::Dropped;
use crate::ops::spill::{CornerPositions, RowLookup, corners_in, read, spans};
use crate::ops::triangulate::too_large;
use crate::ops::vector::narrow;

/// The entries in a direct-mapped cache of a span's vertices, keyed by position index. A miss only stores a vertex
/// twice.
const VERTEX_CACHE_SIZE: usize = 1 << 16;

/// The index of a face's name for each [`Label`], if it has one. Faces of different classes are never merged.
pub(super) type Class = [Option<usize>; 4];

/// The input mesh, with what must be worked out before its faces can be read as patches.
pub(super) struct SourceMesh<'a> {
    pub mesh: &'a Mesh,
    pub format: VertexFormat,
    /// The classes of the faces, in order of first appearance. A vertex stores an index into this.
    pub classes: Vec<Class>,
    /// Counts the triangles that were left out because a position is not finite.
    pub dropped: AtomicU64,
    class_numbers: HashMap<Class, u32>,
    spans: Vec<Span>,
    face_values: FaceValues<'a>,
}

impl<'a> SourceMesh<'a> {
    pub fn new(mesh: &'a Mesh, dropped: &Dropped, is_error_bounded: bool) -> Result<Self> {
        let faces = mesh.faces();
        let mut classes = Vec::new();
        let mut kept_numbers = HashMap::new();
        let mut class_numbers = HashMap::new();
        for (names, _) in joint_runs(faces, Label::ALL, 0..faces.len()) {
            let class = Label::ALL.map(|label| names[label as usize].filter(|_| !dropped.labels.contains(&label)));
            let number = *kept_numbers.entry(class).or_insert_with(|| {
                classes.push(class);
                classes.len() as u32 - 1
            });
            class_numbers.insert(names, number);
        }
        let face_values = FaceValues::new(mesh, !dropped.face_colors, !dropped.face_categories);
        let mut format = format_of(mesh, dropped);
        format.has_face_borders = face_values.has_borders();
        format.has_wedges = classes.len() > 1 || !format.values.is_empty();
        format.keeps_all_samples = is_error_bounded;
        if format.face_width > 0 && u32::try_from(faces.len()).is_err() {
            return Err(Error::new(
                ErrorKind::Limit,
                format!("simplifying keeps the properties of at most {} faces", u32::MAX),
            ));
        }
        Ok(Self {
            mesh,
            format,
            classes,
            dropped: AtomicU64::new(0),
            class_numbers,
            spans: spans(mesh, Shape::Face),
            face_values,
        })
    }

    /// Runs `work` on each span's patch in parallel, and hands `take` the results in order.
    pub fn read<R: Send>(
        &self,
        context: &Context,
        work: impl Fn(Patch) -> R + Sync,
        take: impl FnMut(R) -> Result<()>,
    ) -> Result<()> {
        let mesh = self.mesh;
        let others = [ArrayId::Texcoords, ArrayId::Normals, ArrayId::Colors, ArrayId::Alphas];
        let other_bytes = others.map(|id| mesh.arrays[id].len()).into_iter().sum();
        let sharing = other_bytes + mesh.arrays[ArrayId::Positions].len();
        let positions = CornerPositions::new(mesh, Shape::Face, &self.spans, other_bytes, context)?;
        let format = &self.format;
        let texcoords =
            self.lookup::<[f32; 2]>(ArrayId::Texcoords, List::Texcoord, &format.texcoord, sharing, context)?;
        let normals = self.lookup::<[f32; 3]>(ArrayId::Normals, List::Normal, &format.normal, sharing, context)?;
        let colors = self.lookup::<[f32; 3]>(ArrayId::Colors, List::Position, &format.color, sharing, context)?;
        let alphas = self.lookup::<[f32; 1]>(ArrayId::Alphas, List::Position, &format.color, sharing, context)?;
        self.dropped.store(0, Relaxed);
        let read_span = |number: usize| {
            let values = [
                values_of(&texcoords, number)?,
                values_of(&normals, number)?,
                values_of(&colors, number)?,
                values_of(&alphas, number)?,
            ];
            positions
                .visit(number, |indices, positions| self.patch(&self.spans[number], indices, positions, &values))?
        };
        context.map_in_order_with_progress(0..self.spans.len(), |number| read_span(number).map(&work), take)
    }

    /// Prepares to read one attribute at every corner, if the mesh has it and vertices have a `place` for it.
    fn lookup<T: Pod + Send + Sync>(
        &self,
        table: ArrayId,
        list: List,
        place: &Range<usize>,
        sharing: usize,
        context: &Context,
    ) -> Result<Option<RowLookup<'a, T>>> {
        let arrays = &self.mesh.arrays;
        let list = if self.format.indices[list as usize].is_some() { list } else { List::Position };
        let pieces = self.spans.iter().map(|span| span.corners.clone());
        if place.is_empty() || arrays[table].is_empty() {
            return Ok(None);
        }
        RowLookup::new(&arrays[table], &arrays[ArrayId::Indices(Shape::Face, list)], pieces, sharing, context).map(Some)
    }

    /// Triangulates a span into a patch. `position_indices`, `positions` and each of `values` have an entry for each
    /// corner.
    fn patch(
        &self,
        span: &Span,
        position_indices: &[u32],
        positions: Positions,
        values: &[CornerValues],
    ) -> Result<Patch> {
        let format = &self.format;
        let other_indices: Vec<(usize, Vec<u32>)> = [List::Texcoord, List::Normal]
            .into_iter()
            .filter_map(|list| Some((format.indices[list as usize]?, ArrayId::Indices(Shape::Face, list))))
            .map(|(word, id)| (word, read(&self.mesh.arrays[id], span.corners.clone())))
            .collect();
        let mut patch = Patch::default();
        patch.corners.reserve(position_indices.len());
        // An entry is a position index, a class and the vertex's number in the patch. No position has the index
        // `u32::MAX`, so that means empty.
        let mut vertex_cache = vec![[u32::MAX; 3]; VERTEX_CACHE_SIZE];
        let mut count = 0;
        let add_vertex = |vertices: &mut Vec<u32>, corner: usize, class: u32| {
            // Adding zero turns -0 into 0.
            let position = positions.at(corner as u32).map(|coordinate| coordinate + 0.0);
            if !is_finite(position) {
                return None;
            }
            match positions {
                Positions::F32(_) => vertices.extend(narrow(position).map(f32::to_bits)),
                Positions::F64(_) => vertices.extend(bytemuck::cast::<_, [u32; 6]>(position)),
            }
            vertices.push(class);
            for CornerValues { numbers, width } in values.iter().filter(|values| values.width > 0) {
                let own = numbers[corner * width..][..*width].iter();
                vertices.extend(own.map(|&number| if number.is_finite() { (number + 0.0).to_bits() } else { 0 }));
            }
            vertices.push(position_indices[corner]);
            for (_, indices) in &other_indices {
                vertices.push(indices[corner]);
            }
            Some(())
        };
        let mut vertex_at = {
            #[inline(always)]
            |vertices: &mut Vec<u32>, corner: usize, class: u32| {
                let index = position_indices[corner];
                let slot = &mut vertex_cache[index as usize % VERTEX_CACHE_SIZE];
                let has_same = |(word, indices): &(usize, Vec<u32>)| {
                    vertices[slot[2] as usize * format.width + word] == indices[corner]
                };
                if slot[0] != index || slot[1] != class || !other_indices.iter().all(has_same) {
                    add_vertex(vertices, corner, class)?;
                    *slot = [index, class, count];
                    count += 1;
                }
                Some(slot[2])
            }
        };
        let face_words = self.face_values.words(span.elements.clone());
        let mut triangulator = Triangulator::default();
        let mut faces = corners_in(self.mesh, Shape::Face, span);
        for (class, run) in joint_runs(self.mesh.faces(), Label::ALL, span.elements.clone()) {
            let class = self.class_numbers[&class];
            for (face, corners) in run.zip(&mut faces) {
                let emit = |[a, b, c]: [usize; 3]| {
                    let (vertices, first) = (&mut patch.vertices, corners.start);
                    let [a, b, c] = [first + a, first + b, first + c];
                    match (vertex_at(vertices, a, class), vertex_at(vertices, b, class), vertex_at(vertices, c, class))
                    {
                        (Some(a), Some(b), Some(c)) => {
                            patch.corners.extend([a, b, c]);
                            if let Some(words) = face_words.get(face - span.elements.start) {
                                patch.faces.extend(words);
                            }
                        }
                        _ => {
                            self.dropped.fetch_add(1, Relaxed);
                        }
                    }
                };
                let point = |corner: usize| positions.at((corners.start + corner) as u32);
                triangulator.cut(corners.len(), point, emit).ok_or_else(|| too_large(face + 1, corners.len()))?;
            }
        }
        Ok(patch)
    }
}

/// One attribute at the corners of a span, with `width` numbers for each corner.
#[derive(Default)]
struct CornerValues {
    numbers: Vec<f32>,
    width: usize,
}

fn values_of<const N: usize>(lookup: &Option<RowLookup<[f32; N]>>, span: usize) -> Result<CornerValues> {
    let Some(lookup) = lookup else { return Ok(CornerValues::default()) };
    Ok(CornerValues { numbers: lookup.rows(span)?.1.into_flattened(), width: N })
}

/// Lays out a vertex with the attributes that the mesh has and the output keeps.
fn format_of(mesh: &Mesh, dropped: &Dropped) -> VertexFormat {
    let is_indexed = |list: List| !mesh.faces().indices[list as usize].is_empty();
    let has = |list: List| is_indexed(list) || is_by_position(mesh, list);
    let class = if mesh.encoding.precision == Precision::F32 { 3 } else { 6 };
    let mut end = class + 1;
    let mut next = |words: usize| {
        end += words;
        end - words..end
    };
    let texcoord = next(2 * usize::from(has(List::Texcoord) && !dropped.texcoords));
    let normal = next(3 * usize::from(has(List::Normal) && !dropped.normals));
    let channels = 3 * usize::from(!mesh.colors().is_empty()) + usize::from(!mesh.alphas().is_empty());
    let color = next(if dropped.colors { 0 } else { channels });
    let indices = List::ALL.map(|list| is_indexed(list).then(|| next(1).start));
    let face_width = if mesh.properties_of(Owner::Face).next().is_some() { FACE_WIDTH } else { 0 };
    let values = texcoord.start..color.end;
    VertexFormat { class, values, texcoord, normal, color, indices, width: end, face_width, ..VertexFormat::default() }
}
