//! Patches: sets of triangles with their own copies of their vertices, which can be stored and simplified apart from
//! the mesh.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::{DefaultHashBuilder, HashTable};

use crate::mesh::schema::List;
use crate::ops::vector::Vector;

/// The layout of a vertex in 32-bit words. An attribute that is absent has an empty range.
///
/// A vertex starts with its position, its class and its attribute values, which end at `values.end`. Vertices that
/// agree in those words are the same vertex. The remaining words are its indices in the input mesh.
#[derive(Clone, Default)]
pub(super) struct VertexFormat {
    /// The word that holds the class. The position fills the words before it: three for f32, or six for f64.
    pub class: usize,
    /// The words of all attribute values: `texcoord`, `normal` and `color`, in that order.
    pub values: Range<usize>,
    pub texcoord: Range<usize>,
    pub normal: Range<usize>,
    pub color: Range<usize>,
    /// For each [`List`] that the mesh's faces index, the word that holds the vertex's index in it.
    pub indices: [Option<usize>; 3],
    /// The number of words in a vertex.
    pub width: usize,
    /// The number of words for each triangle in [`Patch::faces`].
    pub face_width: usize,
    /// Whether triangles differ in colour or category.
    pub has_face_borders: bool,
    /// Whether different vertices can share a position.
    pub has_wedges: bool,
    /// Whether every removed vertex is kept as a sample from round to round. A guaranteed error limit needs that.
    pub keeps_all_samples: bool,
}

impl VertexFormat {
    /// Decodes the position at the start of `words`.
    #[inline]
    pub fn position(&self, words: &[u32]) -> Vector {
        if self.class == 3 {
            [f32::from_bits(words[0]).into(), f32::from_bits(words[1]).into(), f32::from_bits(words[2]).into()]
        } else {
            bytemuck::pod_read_unaligned(bytemuck::cast_slice(&words[..6]))
        }
    }

    /// The number of words in a sample: one for its triangle, and then its position.
    #[inline]
    pub fn sample_width(&self) -> usize {
        1 + self.class
    }

    /// The words of the attributes that have no index of their own, because the mesh stores one value for each
    /// position.
    pub fn values_by_position(&self) -> Vec<usize> {
        let lists = [(List::Texcoord, &self.texcoord), (List::Normal, &self.normal)];
        let unindexed = lists.into_iter().filter(|(list, _)| self.indices[*list as usize].is_none());
        unindexed.flat_map(|(_, words)| words.clone()).chain(self.color.clone()).collect()
    }

    /// Estimates the peak memory of simplifying a patch, including the collapser's tables and the result.
    pub fn working_bytes(&self, triangles: usize, vertices: usize, samples: usize) -> usize {
        let edges = if self.has_face_borders { 30 } else { 0 };
        let attributes = if self.values.is_empty() { 0 } else { 88 + 32 * self.values.len() };
        let bytes = [
            triangles.saturating_mul(64 + 8 * self.face_width + edges),
            vertices.saturating_mul(170 + 6 * self.width + attributes),
            samples.saturating_mul(16 + 12 * self.sample_width()),
        ];
        bytes.into_iter().fold(0, usize::saturating_add)
    }
}

#[derive(Clone, Default)]
pub(super) struct Patch {
    /// The words of each vertex, laid out as the [`VertexFormat`] says.
    pub vertices: Vec<u32>,
    /// Three vertex numbers for each triangle.
    pub corners: Vec<u32>,
    /// The vertices that must not move, because triangles in other cells use them too.
    pub locked: Vec<u32>,
    /// For each triangle, the words of [`FaceValues`](super::face_values::FaceValues). It is empty if faces have no
    /// properties.
    pub faces: Vec<u32>,
    /// The vertices that earlier rounds removed. Each is the number of a nearby triangle, followed by a position.
    pub samples: Vec<u32>,
}

/// The fields of a patch, in their order.
pub(super) type Fields<'a> = [&'a [u32]; 5];

impl Patch {
    pub fn triangles(&self) -> usize {
        self.corners.len() / 3
    }

    #[inline]
    pub fn vertex(&self, vertex: u32, format: &VertexFormat) -> &[u32] {
        &self.vertices[vertex as usize * format.width..][..format.width]
    }

    #[inline]
    pub fn face(&self, triangle: u32, format: &VertexFormat) -> &[u32] {
        &self.faces[triangle as usize * format.face_width..][..format.face_width]
    }

    pub fn positions(&self, format: &VertexFormat) -> impl ExactSizeIterator<Item = Vector> {
        self.vertices.chunks_exact(format.width).map(|words| format.position(words))
    }

    pub fn clear(&mut self) {
        for field in [&mut self.vertices, &mut self.corners, &mut self.locked, &mut self.faces, &mut self.samples] {
            field.clear();
        }
    }

    pub fn fields(&self) -> Fields<'_> {
        [&self.vertices, &self.corners, &self.locked, &self.faces, &self.samples]
    }

    /// Serialises the patch: the lengths of its fields, and then their contents.
    pub fn write(&self, words: &mut Vec<u32>) {
        words.extend(self.fields().map(|field| field.len() as u32));
        for field in self.fields() {
            words.extend_from_slice(field);
        }
    }

    /// Reads back each patch that [`Self::write`] appended to `words`.
    pub fn all_in(mut words: &[u32]) -> impl Iterator<Item = Fields<'_>> {
        std::iter::from_fn(move || {
            let lengths: [u32; 5] = words.split_off(..5)?.try_into().ok()?;
            Some(lengths.map(|length| words.split_off(..length as usize).expect("patches are written whole")))
        })
    }

    /// A patch of the given triangles, each as its number here and its new vertices. It has no unused vertices, locks
    /// or samples.
    pub fn with_triangles(&self, triangles: impl Iterator<Item = (u32, [u32; 3])>, format: &VertexFormat) -> Self {
        let mut numbers = vec![u32::MAX; self.vertices.len() / format.width];
        let mut patch = Self::default();
        for (triangle, vertices) in triangles {
            for vertex in vertices {
                let number = &mut numbers[vertex as usize];
                if *number == u32::MAX {
                    *number = (patch.vertices.len() / format.width) as u32;
                    patch.vertices.extend_from_slice(self.vertex(vertex, format));
                }
                patch.corners.push(*number);
            }
            patch.faces.extend_from_slice(self.face(triangle, format));
        }
        patch
    }
}

/// Joins patches into one, and merges equal vertices.
pub(super) struct PatchJoiner<'a> {
    format: &'a VertexFormat,
    patch: Patch,
    known: HashTable<u32>,
    hasher: DefaultHashBuilder,
    numbers: Vec<u32>,
}

impl<'a> PatchJoiner<'a> {
    /// `triangles` is a guess at the total, for reserving memory.
    pub fn new(format: &'a VertexFormat, triangles: usize) -> Self {
        let vertices = triangles / 5 * 3;
        let patch = Patch {
            vertices: Vec::with_capacity(vertices * format.width),
            corners: Vec::with_capacity(3 * triangles),
            ..Patch::default()
        };
        Self {
            format,
            patch,
            known: HashTable::with_capacity(vertices),
            hasher: DefaultHashBuilder::default(),
            numbers: Vec::new(),
        }
    }

    pub fn add(&mut self, [vertices, corners, locked, faces, samples]: Fields) {
        let Self { format, patch, known, hasher, numbers } = self;
        let key = ..format.values.end;
        numbers.clear();
        for vertex in vertices.chunks_exact(format.width) {
            let hash = hasher.hash_one(&vertex[key]);
            let is_same = |&number: &u32| patch.vertex(number, format)[key].iter().eq(&vertex[key]);
            let found = known.find(hash, is_same).copied();
            numbers.push(found.unwrap_or_else(|| {
                let number = known.len() as u32;
                known.insert_unique(hash, number, |&number| hasher.hash_one(&patch.vertex(number, format)[key]));
                patch.vertices.extend_from_slice(vertex);
                number
            }));
        }
        let triangles_before = patch.triangles() as u32;
        let start = patch.samples.len();
        patch.samples.extend_from_slice(samples);
        for sample in patch.samples[start..].chunks_exact_mut(format.sample_width()) {
            sample[0] += triangles_before;
        }
        patch.faces.extend_from_slice(faces);
        patch.corners.extend(corners.iter().map(|&vertex| numbers[vertex as usize]));
        patch.locked.extend(locked.iter().map(|&vertex| numbers[vertex as usize]));
    }

    pub fn working_bytes(&self) -> usize {
        let samples = self.patch.samples.len() / self.format.sample_width();
        self.format.working_bytes(self.patch.triangles(), self.known.len(), samples)
    }

    pub fn finish(self) -> Patch {
        self.patch
    }
}
