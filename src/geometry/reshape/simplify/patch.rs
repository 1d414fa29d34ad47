//! Triangles that carry their own vertices, so that they can be moved and simplified apart from the mesh.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::{DefaultHashBuilder, HashTable};

/// The word of a vertex that says which names its faces have. The position comes before it.
pub(super) const CLASS: usize = 3;

/// Where a vertex keeps what, in words. An absent value has an empty range.
///
/// Up to `values.end` are the position, the class and the values that count in the error: vertices that agree in
/// those are one. The rest says where in the mesh the vertex came from.
#[derive(Clone, Default)]
pub(super) struct Form {
    pub values: Range<usize>,
    pub texcoord: Range<usize>,
    pub normal: Range<usize>,
    pub color: Range<usize>,
    /// The index in each list that corners index.
    pub indices: [Option<usize>; 3],
    /// One of the faces at the vertex, if faces have properties.
    pub face: Option<usize>,
    pub width: usize,
}

impl Form {
    /// About the most bytes that simplifying takes: the patch, the simplifier's tables and the check of its result.
    pub fn working_bytes(&self, triangles: usize, vertices: usize) -> usize {
        let quadrics = if self.values.is_empty() { 0 } else { 48 + 20 * self.values.len() };
        triangles.saturating_mul(80).saturating_add(vertices.saturating_mul(90 + 4 * self.width + quadrics))
    }
}

#[derive(Clone, Default)]
pub(super) struct Patch {
    /// Each as the [`Form`] says.
    pub vertices: Vec<u32>,
    /// Three vertices a triangle.
    pub corners: Vec<u32>,
    /// The vertices that triangles elsewhere use too.
    pub locked: Vec<u32>,
}

impl Patch {
    pub fn triangles(&self) -> usize {
        self.corners.len() / 3
    }

    #[inline]
    pub fn vertex(&self, vertex: u32, form: &Form) -> &[u32] {
        &self.vertices[vertex as usize * form.width..][..form.width]
    }

    pub fn positions(&self, form: &Form) -> impl ExactSizeIterator<Item = [f32; 3]> {
        self.vertices.chunks_exact(form.width).map(|words| [words[0], words[1], words[2]].map(f32::from_bits))
    }

    pub fn clear(&mut self) {
        [&mut self.vertices, &mut self.corners, &mut self.locked].into_iter().for_each(Vec::clear);
    }

    pub fn write(&self, words: &mut Vec<u32>) {
        let parts = [&self.vertices, &self.corners, &self.locked];
        words.extend(parts.map(|part| part.len() as u32));
        parts.into_iter().for_each(|part| words.extend_from_slice(part));
    }

    /// The vertices, corners and locks of each patch that was written to `words`.
    pub fn all_in(mut words: &[u32]) -> impl Iterator<Item = [&[u32]; 3]> {
        std::iter::from_fn(move || {
            let lengths: [u32; 3] = words.split_off(..3)?.try_into().ok()?;
            Some(lengths.map(|length| words.split_off(..length as usize).expect("patches are written whole")))
        })
    }

    /// Other triangles over the same vertices, without those that they do not use.
    pub fn with_corners(&self, mut corners: Vec<u32>, form: &Form) -> Self {
        let mut numbers = vec![u32::MAX; self.vertices.len() / form.width];
        let mut vertices = Vec::new();
        for corner in &mut corners {
            let number = &mut numbers[*corner as usize];
            if *number == u32::MAX {
                *number = (vertices.len() / form.width) as u32;
                vertices.extend_from_slice(self.vertex(*corner, form));
            }
            *corner = *number;
        }
        corners.shrink_to_fit();
        Self { vertices, corners, locked: Vec::new() }
    }
}

/// Makes one patch of many, in which equal vertices are one.
pub(super) struct Joiner<'a> {
    form: &'a Form,
    patch: Patch,
    known: HashTable<u32>,
    hasher: DefaultHashBuilder,
    numbers: Vec<u32>,
}

impl<'a> Joiner<'a> {
    /// `triangles` is about how many there will be.
    pub fn new(form: &'a Form, triangles: usize) -> Self {
        let vertices = triangles / 5 * 3;
        let patch = Patch {
            vertices: Vec::with_capacity(vertices * form.width),
            corners: Vec::with_capacity(3 * triangles),
            locked: Vec::new(),
        };
        Self {
            form,
            patch,
            known: HashTable::with_capacity(vertices),
            hasher: DefaultHashBuilder::default(),
            numbers: Vec::new(),
        }
    }

    pub fn add(&mut self, [vertices, corners, locked]: [&[u32]; 3]) {
        let Self { form, patch, known, hasher, numbers } = self;
        let key = ..form.values.end;
        numbers.clear();
        for vertex in vertices.chunks_exact(form.width) {
            let hash = hasher.hash_one(&vertex[key]);
            let is_same = |&number: &u32| patch.vertex(number, form)[key].iter().eq(&vertex[key]);
            let found = known.find(hash, is_same).copied();
            numbers.push(found.unwrap_or_else(|| {
                let number = known.len() as u32;
                known.insert_unique(hash, number, |&number| hasher.hash_one(&patch.vertex(number, form)[key]));
                patch.vertices.extend_from_slice(vertex);
                number
            }));
        }
        let triangles =
            corners.as_chunks::<3>().0.iter().map(|triangle| triangle.map(|vertex| numbers[vertex as usize]));
        triangles.filter(|[a, b, c]| a != b && b != c && c != a).for_each(|triangle| patch.corners.extend(triangle));
        patch.locked.extend(locked.iter().map(|&vertex| numbers[vertex as usize]));
    }

    pub fn working_bytes(&self) -> usize {
        self.form.working_bytes(self.patch.triangles(), self.known.len())
    }

    pub fn finish(self) -> Patch {
        self.patch
    }
}
