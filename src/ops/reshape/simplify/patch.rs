//! Triangles that carry their own vertices, so that they can be moved and simplified apart from the mesh.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::{DefaultHashBuilder, HashTable};

use crate::mesh::schema::List;
use crate::ops::vector::Vector;

/// Where a vertex keeps what, in words. An absent value has an empty range.
///
/// Up to `values.end` are the position, the class and the values that count in the error: vertices that agree in
/// those are one. The rest says where in the mesh the vertex came from.
#[derive(Clone, Default)]
pub(super) struct VertexFormat {
    /// The word that says which names the vertex's faces have. The position comes before it, in f32 or f64.
    pub class: usize,
    pub values: Range<usize>,
    pub texcoord: Range<usize>,
    pub normal: Range<usize>,
    pub color: Range<usize>,
    /// The index in each list that corners index.
    pub indices: [Option<usize>; 3],
    pub width: usize,
    /// The words of a triangle in [`Patch::faces`].
    pub face_width: usize,
    /// Whether triangles differ in colour or category.
    pub has_face_borders: bool,
    /// Whether vertices that differ can share a position.
    pub has_wedges: bool,
    /// Whether every removed vertex stays a sample from round to round, as a bound on the error needs.
    pub keeps_all_samples: bool,
}

impl VertexFormat {
    /// From the words that a vertex starts with.
    #[inline]
    pub fn position(&self, words: &[u32]) -> Vector {
        if self.class == 3 {
            [f32::from_bits(words[0]).into(), f32::from_bits(words[1]).into(), f32::from_bits(words[2]).into()]
        } else {
            bytemuck::pod_read_unaligned(bytemuck::cast_slice(&words[..6]))
        }
    }

    #[inline]
    pub fn sample_width(&self) -> usize {
        1 + self.class
    }

    /// The words of the values that the mesh finds by the position's index.
    pub fn values_by_position(&self) -> Vec<usize> {
        let lists = [(List::Texcoord, &self.texcoord), (List::Normal, &self.normal)];
        let unindexed = lists.into_iter().filter(|(list, _)| self.indices[*list as usize].is_none());
        unindexed.flat_map(|(_, words)| words.clone()).chain(self.color.clone()).collect()
    }

    /// About the most bytes that simplifying takes: the patch, the collapser's tables and the result.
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
    /// Each as the [`VertexFormat`] says.
    pub vertices: Vec<u32>,
    /// Three vertices a triangle.
    pub corners: Vec<u32>,
    /// The vertices that triangles elsewhere use too.
    pub locked: Vec<u32>,
    /// What each triangle has from its face, if faces have properties.
    pub faces: Vec<u32>,
    /// The vertices that earlier rounds removed, each as a triangle near it and its position.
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

    pub fn write(&self, words: &mut Vec<u32>) {
        words.extend(self.fields().map(|field| field.len() as u32));
        for field in self.fields() {
            words.extend_from_slice(field);
        }
    }

    /// Each patch that was written to `words`.
    pub fn all_in(mut words: &[u32]) -> impl Iterator<Item = Fields<'_>> {
        std::iter::from_fn(move || {
            let lengths: [u32; 5] = words.split_off(..5)?.try_into().ok()?;
            Some(lengths.map(|length| words.split_off(..length as usize).expect("patches are written whole")))
        })
    }

    /// Some of the triangles, each with new vertices. Unused vertices, the locks and the samples are left out.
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

/// Makes one patch of many, in which equal vertices are one.
pub(super) struct PatchJoiner<'a> {
    format: &'a VertexFormat,
    patch: Patch,
    known: HashTable<u32>,
    hasher: DefaultHashBuilder,
    numbers: Vec<u32>,
}

impl<'a> PatchJoiner<'a> {
    /// `triangles` is about how many there will be.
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
