//! Pieces of a surface or a cloud that carry all their own data, for steps that work on one region at a time.

mod partition;

use std::hash::BuildHasher;

use bytemuck::{Pod, Zeroable};
use hashbrown::{DefaultHashBuilder, HashMap, HashTable};

pub(super) use self::partition::{LeafRange, SpatialPartition, longest_axis, overlaps};
use super::atlas::store::StoredTexture;
use super::vector::{Vector, add, dot, triangle_normal};
use crate::mesh::Bounds;
use crate::mesh::positions::union;

pub(super) const NO_TEXTURE: u32 = u32::MAX;
pub(super) const WHITE: [u8; 4] = [255; 4];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct PatchVertex {
    pub position: Vector,
    /// Zero if there is none.
    pub normal: [f32; 3],
    pub texcoord: [f32; 2],
    /// In sRGB, with the opacity. It is white under a texture.
    pub color: [u8; 4],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct PatchTriangle {
    pub corners: [u32; 3],
    /// An index into a list of textures that goes with the patch, or [`NO_TEXTURE`].
    pub texture: u32,
}

/// One without triangles is a cloud of its vertices. All positions are finite.
#[derive(Clone, Default)]
pub(super) struct SurfacePatch {
    pub vertices: Vec<PatchVertex>,
    pub triangles: Vec<PatchTriangle>,
}

pub(super) fn bounds_of(points: impl IntoIterator<Item = Vector>) -> Option<Bounds> {
    let mut points = points.into_iter();
    let [mut low, mut high] = [points.next()?; 2];
    for point in points {
        for axis in 0..3 {
            low[axis] = if point[axis] < low[axis] { point[axis] } else { low[axis] };
            high[axis] = if point[axis] > high[axis] { point[axis] } else { high[axis] };
        }
    }
    Some([low, high])
}

pub(super) fn union_of(all: impl IntoIterator<Item = Option<Bounds>>) -> Option<Bounds> {
    all.into_iter().fold(None, union)
}

pub(super) fn area_of(corners: [Vector; 3]) -> f64 {
    let normal = triangle_normal(corners);
    dot(normal, normal).sqrt() / 2.0
}

impl SurfacePatch {
    /// The number of triangles, or else of points.
    pub fn elements(&self) -> usize {
        if self.triangles.is_empty() { self.vertices.len() } else { self.triangles.len() }
    }

    pub fn bounds(&self) -> Option<Bounds> {
        bounds_of(self.vertices.iter().map(|vertex| vertex.position))
    }

    #[inline]
    pub fn corners(&self, triangle: &PatchTriangle) -> [&PatchVertex; 3] {
        let [a, b, c] = triangle.corners;
        [&self.vertices[a as usize], &self.vertices[b as usize], &self.vertices[c as usize]]
    }

    #[inline]
    pub fn positions(&self, triangle: &PatchTriangle) -> [Vector; 3] {
        let [a, b, c] = self.corners(triangle);
        [a.position, b.position, c.position]
    }

    #[inline]
    pub fn texcoords(&self, triangle: &PatchTriangle) -> [[f32; 2]; 3] {
        let [a, b, c] = self.corners(triangle);
        [a.texcoord, b.texcoord, c.texcoord]
    }

    /// The centre of a triangle, or else a point.
    #[inline]
    pub fn centre(&self, element: usize) -> Vector {
        let Some(triangle) = self.triangles.get(element) else { return self.vertices[element].position };
        let [a, b, c] = self.positions(triangle);
        let [x, y, z] = add(add(a, b), c);
        [x / 3.0, y / 3.0, z / 3.0]
    }

    pub fn area(&self) -> f64 {
        self.triangles.iter().map(|triangle| area_of(self.positions(triangle))).sum()
    }

    /// The area of the textured triangles, and the number of texels on them.
    pub fn textured_area(&self, textures: &[StoredTexture]) -> [f64; 2] {
        let mut sums = [0.0; 2];
        for triangle in &self.triangles {
            if let Some(texture) = textures.get(triangle.texture as usize) {
                sums[0] += area_of(self.positions(triangle));
                sums[1] += texture.texels_in(self.texcoords(triangle));
            }
        }
        sums
    }

    /// A patch of each group of triangles or points.
    pub fn subsets<'a>(&self, groups: impl IntoIterator<Item = &'a [u32]>) -> Vec<Self> {
        // The last group that used each vertex, counted from 1, and the vertex's number in that group.
        let mut numbers = vec![[0; 2]; if self.triangles.is_empty() { 0 } else { self.vertices.len() }];
        let subset = |(group, elements): (u32, &[u32])| {
            let mut subset = Self::default();
            if self.triangles.is_empty() {
                subset.vertices.extend(elements.iter().map(|&point| self.vertices[point as usize]));
                return subset;
            }
            for &element in elements {
                let mut triangle = self.triangles[element as usize];
                for corner in &mut triangle.corners {
                    let number = &mut numbers[*corner as usize];
                    if number[0] != group {
                        *number = [group, subset.vertices.len() as u32];
                        subset.vertices.push(self.vertices[*corner as usize]);
                    }
                    *corner = number[1];
                }
                subset.triangles.push(triangle);
            }
            subset
        };
        (1..).zip(groups).map(subset).collect()
    }

    /// Cuts the patch in two equal parts, across the direction in which its elements spread most.
    pub fn halves(&self) -> Vec<Self> {
        let centres: Vec<Vector> = (0..self.elements()).map(|element| self.centre(element)).collect();
        let mut elements: Vec<u32> = (0..centres.len() as u32).collect();
        let (lower, upper) = split_in_half(&mut elements, |element| centres[element as usize]);
        self.subsets([&*lower, &*upper])
    }

    pub fn append(&mut self, vertices: &[PatchVertex], triangles: &[PatchTriangle]) {
        let before = self.vertices.len() as u32;
        self.vertices.extend_from_slice(vertices);
        let moved =
            |triangle: &PatchTriangle| PatchTriangle { corners: triangle.corners.map(|own| own + before), ..*triangle };
        self.triangles.extend(triangles.iter().map(moved));
    }

    /// Joins the vertices of a surface whose `key` is the same. The first of them stays.
    pub fn weld<K: Pod>(&mut self, key: impl Fn(&PatchVertex) -> K) {
        let hasher = DefaultHashBuilder::default();
        let hash = |vertex: &PatchVertex| hasher.hash_one(bytemuck::bytes_of(&key(vertex)));
        let mut known = HashTable::<u32>::with_capacity(self.vertices.len());
        let mut kept = Vec::<PatchVertex>::with_capacity(self.vertices.len());
        let mut numbers = Vec::with_capacity(self.vertices.len());
        for vertex in &self.vertices {
            let is_same =
                |&own: &u32| bytemuck::bytes_of(&key(&kept[own as usize])) == bytemuck::bytes_of(&key(vertex));
            let entry = known.entry(hash(vertex), is_same, |&own| hash(&kept[own as usize]));
            let number = *entry.or_insert(kept.len() as u32).get();
            if number as usize == kept.len() {
                kept.push(*vertex);
            }
            numbers.push(number);
        }
        self.vertices = kept;
        for corner in self.triangles.iter_mut().flat_map(|triangle| &mut triangle.corners) {
            *corner = numbers[*corner as usize];
        }
    }

    /// The same surface with the texture and the texture coordinates that `mapping` gives for each triangle.
    pub fn retextured(&self, mut mapping: impl FnMut(usize, &PatchTriangle) -> (u32, [[f32; 2]; 3])) -> Self {
        let mut result = Self { vertices: self.vertices.clone(), triangles: Vec::with_capacity(self.triangles.len()) };
        let mut is_taken = vec![false; self.vertices.len()];
        let mut copies = HashMap::new();
        for (index, triangle) in self.triangles.iter().enumerate() {
            let (texture, texcoords) = mapping(index, triangle);
            let mut corners = triangle.corners;
            for (corner, texcoord) in corners.iter_mut().zip(texcoords) {
                let vertex = &mut result.vertices[*corner as usize];
                if !std::mem::replace(&mut is_taken[*corner as usize], true) {
                    vertex.texcoord = texcoord;
                } else if vertex.texcoord != texcoord {
                    let copy = PatchVertex { texcoord, ..*vertex };
                    *corner = *copies.entry((*corner, texcoord.map(f32::to_bits))).or_insert_with(|| {
                        result.vertices.push(copy);
                        result.vertices.len() as u32 - 1
                    });
                }
            }
            result.triangles.push(PatchTriangle { corners, texture });
        }
        result
    }

    /// The patch as one block of words.
    pub fn to_words(&self) -> Vec<u32> {
        let counts = [self.vertices.len() as u32, self.triangles.len() as u32];
        [&counts[..], bytemuck::cast_slice(&self.vertices), bytemuck::cast_slice(&self.triangles)].concat()
    }

    /// Appends the patches whose [words](Self::to_words) lie end to end in a block.
    pub fn append_words(&mut self, mut words: &[u32]) {
        while let [vertices, triangles, rest @ ..] = words {
            let (vertices, rest) = rest.split_at(*vertices as usize * size_of::<PatchVertex>() / 4);
            let (triangles, rest) = rest.split_at(*triangles as usize * size_of::<PatchTriangle>() / 4);
            self.append(&bytemuck::pod_collect_to_vec(vertices), bytemuck::cast_slice(triangles));
            words = rest;
        }
    }
}

/// Sorts some items into two halves, across the direction in which their places spread most. Each half is in order.
pub(super) fn split_in_half(items: &mut [u32], place: impl Fn(u32) -> Vector) -> (&mut [u32], &mut [u32]) {
    let axis = longest_axis(bounds_of(items.iter().map(|&item| place(item))).unwrap_or_default());
    let middle = items.len() / 2;
    items.select_nth_unstable_by(middle, |&a, &b| place(a)[axis].total_cmp(&place(b)[axis]).then(a.cmp(&b)));
    let (lower, upper) = items.split_at_mut(middle);
    lower.sort_unstable();
    upper.sort_unstable();
    (lower, upper)
}
