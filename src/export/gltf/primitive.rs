//! Builds the arrays of one primitive, as glTF demands them.

use bytemuck::cast_slice;

use super::plan::Piece;
use crate::geometry::vector::{narrow, triangle_normal, unit};
use crate::mesh::schema::{List, Shape};
use crate::mesh::{Elements, Mesh, NO_INDEX, Positions};

const VERTEX_TARGET: u32 = 34962;
const INDEX_TARGET: u32 = 34963;

/// What a material must allow for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Features {
    pub has_texcoords: bool,
    pub has_colors: bool,
    pub has_alphas: bool,
}

pub(super) struct Array<'a> {
    /// `None` for the indices.
    pub attribute: Option<&'static str>,
    pub bytes: &'a [u8],
    pub target: u32,
    /// The accessor's members.
    pub description: String,
}

#[derive(Default)]
pub(super) struct Primitive {
    /// A hash table of vertices, keyed by position so that neighbours share cache lines. Entries count from 1.
    heads: Vec<u32>,
    /// Each vertex's position, texture coordinate and normal in the mesh, and the next entry of its chain.
    sources: Vec<([u32; 3], u32)>,
    indices: Vec<u32>,
    positions: Vec<[f32; 3]>,
    normals: Vec<[f32; 3]>,
    texcoords: Vec<[f32; 2]>,
    colors: Vec<f32>,
    bounds: [[f64; 3]; 2],
    pub dropped: u64,
    pub replaced: u64,
    pub hid_colors: bool,
}

fn is_finite(position: [f32; 3]) -> bool {
    position[0].is_finite() & position[1].is_finite() & position[2].is_finite()
}

fn to_linear(srgb: f32) -> f32 {
    if srgb <= 0.04045 { srgb / 12.92 } else { ((srgb + 0.055) / 1.055).powf(2.4).min(1.0) }
}

impl Primitive {
    pub fn build(&mut self, mesh: &Mesh, piece: &Piece, is_textured: bool) {
        (self.dropped, self.replaced, self.hid_colors) = (0, 0, false);
        let positions = mesh.positions();
        // Few meshes have a position that is not finite, so look for one only among the finished vertices.
        self.index(mesh, piece, |_| true);
        if !self.gather_positions(positions) {
            self.index(mesh, piece, |position| is_finite(positions.narrow_at(position)));
            self.gather_positions(positions);
        }
        self.bounds = Positions::F32(&self.positions).bounds().unwrap_or_default();
        self.gather_texcoords(mesh.texcoords());
        self.gather_normals(mesh.normals(), piece.shape);
        self.gather_colors(mesh, is_textured && !self.texcoords.is_empty());
    }

    fn index(&mut self, mesh: &Mesh, piece: &Piece, keep: impl Fn(u32) -> bool) {
        self.sources.clear();
        self.indices.clear();
        if mesh.is_point_cloud() {
            let absent = [
                mesh.by_position(List::Texcoord, mesh.texcoords()).is_empty(),
                mesh.by_position(List::Normal, mesh.normals()).is_empty(),
            ];
            let kept = piece
                .ranges
                .iter()
                .cloned()
                .flatten()
                .map(|position| position as u32)
                .filter(|&position| keep(position));
            self.sources.extend(
                kept.map(|own| {
                    ([own, if absent[0] { NO_INDEX } else { own }, if absent[1] { NO_INDEX } else { own }], 0)
                }),
            );
            self.dropped = (piece.length - self.sources.len()) as u64;
            return;
        }
        let (elements, width) = (mesh.elements(piece.shape), piece.shape.least_corners());
        self.heads.clear();
        self.heads.resize((2 * piece.length).next_power_of_two(), 0);
        for range in &piece.ranges {
            for first in range.clone().map(|element| element * width) {
                if elements.indices[0][first..first + width].iter().all(|&position| keep(position)) {
                    (first..first + width).for_each(|corner| self.add_corner(&elements, corner));
                }
            }
        }
        self.dropped = (piece.length - self.indices.len() / width) as u64;
    }

    #[inline(always)]
    fn add_corner(&mut self, elements: &Elements, corner: usize) {
        /// A chain is given up after this many: a duplicate vertex is harmless, quadratic time is not.
        const LONGEST_SEARCH: usize = 64;
        let source = elements.corner(corner);
        let slot = source[0] as usize & (self.heads.len() - 1);
        let (mut entry, mut steps) = (self.heads[slot], 0);
        while entry != 0 && steps < LONGEST_SEARCH {
            let (known, next) = self.sources[entry as usize - 1];
            if (known[0] == source[0]) & (known[1] == source[1]) & (known[2] == source[2]) {
                return self.indices.push(entry - 1);
            }
            (entry, steps) = (next, steps + 1);
        }
        self.indices.push(self.sources.len() as u32);
        self.sources.push((source, self.heads[slot]));
        self.heads[slot] = self.sources.len() as u32;
    }

    /// False if any is not finite.
    fn gather_positions(&mut self, positions: Positions) -> bool {
        self.positions.clear();
        self.positions.extend(self.sources.iter().map(|(source, _)| positions.narrow_at(source[0])));
        self.positions.iter().fold(true, |all, &position| all & is_finite(position))
    }

    fn uses(&self, list: List) -> bool {
        self.sources.iter().any(|(source, _)| source[list as usize] != NO_INDEX)
    }

    fn gather_texcoords(&mut self, texcoords: &[[f32; 2]]) {
        self.texcoords.clear();
        if self.uses(List::Texcoord) {
            self.texcoords.extend(self.sources.iter().map(|(source, _)| {
                let [u, v] = texcoords.get(source[1] as usize).copied().unwrap_or_default();
                let is_valid = u.is_finite() && v.is_finite();
                self.replaced += u64::from(!is_valid);
                if is_valid { [u, 1.0 - v] } else { [0.0, 1.0] }
            }));
        }
    }

    fn gather_normals(&mut self, normals: &[[f32; 3]], shape: Shape) {
        self.normals.clear();
        if !self.uses(List::Normal) {
            return;
        }
        let mut unusable = 0;
        self.normals.extend(self.sources.iter().map(|(source, _)| {
            let normal = normals.get(source[2] as usize).and_then(|normal| unit(normal.map(f64::from)));
            unusable += u64::from(normal.is_none());
            narrow(normal.unwrap_or_default())
        }));
        self.replaced += unusable;
        if unusable == 0 {
            return;
        }
        for triangle in self.indices.as_chunks::<3>().0.iter().filter(|_| shape == Shape::Face) {
            let own = unit(triangle_normal(triangle.map(|vertex| self.positions[vertex as usize].map(f64::from))));
            for &vertex in triangle {
                let normal = &mut self.normals[vertex as usize];
                *normal = if *normal == [0.0; 3] { narrow(own.unwrap_or_default()) } else { *normal };
            }
        }
        self.normals.iter_mut().filter(|normal| **normal == [0.0; 3]).for_each(|normal| normal[2] = 1.0);
    }

    fn gather_colors(&mut self, mesh: &Mesh, under_texture: bool) {
        let (colors, alphas) = (mesh.colors(), mesh.alphas());
        let rows = self.sources.iter().map(|(source, _)| source[0] as usize);
        self.colors.clear();
        // White is what a vertex without a colour has, and it changes nothing.
        if colors.is_empty()
            || rows.clone().all(|row| colors[row] == [1.0; 3] && alphas.get(row).is_none_or(|&alpha| alpha == 1.0))
        {
            return;
        }
        self.hid_colors = under_texture;
        let mut clamped = |value: f32| {
            self.replaced += u64::from(!(0.0..=1.0).contains(&value));
            if value.is_nan() { 1.0 } else { value.clamp(0.0, 1.0) }
        };
        for row in rows.filter(|_| !under_texture) {
            self.colors.extend(colors[row].map(|value| to_linear(clamped(value))));
            self.colors.extend(alphas.get(row).copied().map(&mut clamped));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.positions.is_empty()
    }

    pub fn features(&self) -> Features {
        let has_alphas = self.colors.len() == 4 * self.positions.len();
        Features { has_texcoords: !self.texcoords.is_empty(), has_colors: !self.colors.is_empty(), has_alphas }
    }

    /// The bytes of each array, in the order of [`Self::arrays`].
    pub fn contents(&self) -> [&[u8]; 5] {
        [
            cast_slice(&self.positions),
            cast_slice(&self.normals),
            cast_slice(&self.texcoords),
            cast_slice(&self.colors),
            cast_slice(&self.indices),
        ]
    }

    /// The arrays that are present.
    pub fn arrays(&self) -> impl Iterator<Item = Array<'_>> {
        let (count, [low, high]) = (self.positions.len(), self.bounds);
        let attributes = ["POSITION", "NORMAL", "TEXCOORD_0", "COLOR_0"].into_iter().zip(self.contents()).map(
            move |(name, bytes)| {
                let bounds =
                    if name == "POSITION" { format!(r#","min":{low:?},"max":{high:?}"#) } else { String::new() };
                let description =
                    format!(r#""componentType":5126,"count":{count},"type":"VEC{}"{bounds}"#, bytes.len() / count / 4);
                Array { attribute: Some(name), bytes, target: VERTEX_TARGET, description }
            },
        );
        let description = format!(r#""componentType":5125,"count":{},"type":"SCALAR""#, self.indices.len());
        let indices = Array { attribute: None, bytes: cast_slice(&self.indices), target: INDEX_TARGET, description };
        attributes.chain([indices]).filter(|array| !array.bytes.is_empty())
    }
}
