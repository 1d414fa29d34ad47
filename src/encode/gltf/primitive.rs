//! Builds the arrays of one primitive, as glTF demands them.

use bytemuck::cast_slice;

use super::plan::Piece;
use super::record::{Features, PrimitiveEncoding, PrimitiveRecord, has_short_indices};
use crate::assets::pixels::{to_linear, to_linear_by_table};
use crate::diagnostics::error::Result;
use crate::mesh::schema::{List, Shape};
use crate::mesh::{Elements, Mesh, NO_INDEX, Positions};
use crate::ops::appearance::{FaceColors, SplatColors};
use crate::ops::vector::{narrow, triangle_normal, unit};

/// A chain is given up after this many: a duplicate vertex is harmless, quadratic time is not.
const LONGEST_SEARCH: usize = 64;

/// What a material's textures ask of a primitive.
#[derive(Clone, Copy, Default)]
pub(super) struct Needs {
    pub hides_colors: bool,
    pub tangents: bool,
}

/// What had to be changed, since it was last taken.
#[derive(Default)]
pub(super) struct Corrections {
    pub dropped: u64,
    pub replaced: u64,
    pub clamped: u64,
    pub hid_colors: bool,
}

impl Corrections {
    pub fn add(&mut self, other: Self) {
        self.dropped += other.dropped;
        self.replaced += other.replaced;
        self.clamped += other.clamped;
        self.hid_colors |= other.hid_colors;
    }
}

#[derive(Default)]
pub(super) struct Primitive {
    /// A hash table of vertices, keyed by position so that neighbours share cache lines. Entries count from 1.
    heads: Vec<u32>,
    /// Each vertex's position, texture coordinate and normal in the mesh, and the next entry of its chain.
    sources: Vec<([u32; 3], u32)>,
    /// The colour of each vertex's face, where faces have colours.
    tints: Vec<[u8; 4]>,
    pub indices: Vec<u32>,
    /// The indices in 16 bits, with their padding, if they fit.
    short_indices: Vec<u16>,
    pub positions: Vec<[f32; 3]>,
    pub normals: Vec<[f32; 3]>,
    pub tangents: Vec<[f32; 4]>,
    pub texcoords: Vec<[f32; 2]>,
    pub colors: Vec<f32>,
    /// All the arrays, if they have been compressed.
    pub compressed: Vec<u8>,
    pub corrections: Corrections,
}

fn is_finite(position: [f32; 3]) -> bool {
    position[0].is_finite() & position[1].is_finite() & position[2].is_finite()
}

impl Primitive {
    /// The record has no material or place yet. There is none if nothing is left of the piece.
    pub fn build(
        &mut self,
        mesh: &Mesh,
        face_colors: Option<&FaceColors>,
        piece: &Piece,
        needs: Needs,
    ) -> Result<Option<PrimitiveRecord>> {
        let shape = piece.key.shape();
        let face_colors = face_colors.filter(|_| shape == Shape::Face);
        let positions = mesh.positions();
        // Few meshes have a position that is not finite, so look for one only among the finished vertices.
        self.index(mesh, face_colors, piece, |_| true);
        if !self.gather_positions(positions) {
            self.index(mesh, face_colors, piece, |position| is_finite(positions.narrow_at(position)));
            self.gather_positions(positions);
        }
        self.gather_texcoords(mesh.texcoords());
        self.gather_normals(mesh.normals(), shape);
        self.tangents.clear();
        #[cfg(feature = "tangents")]
        if needs.tangents && shape == Shape::Face && !self.texcoords.is_empty() && !self.normals.is_empty() {
            self.add_tangents()?;
        }
        self.gather_colors(mesh, needs.hides_colors && !self.texcoords.is_empty());
        self.compressed.clear();
        self.short_indices.clear();
        if has_short_indices(self.positions.len()) {
            self.short_indices.extend(self.indices.iter().map(|&index| index as u16));
            self.short_indices.resize(self.indices.len().next_multiple_of(2), 0);
        }
        Ok(Positions::F32(&self.positions).bounds().map(|bounds| PrimitiveRecord {
            object: piece.key.object,
            group: piece.key.group,
            shape,
            features: self.features(),
            material: 0,
            buffer: 0,
            offset: 0,
            vertices: self.positions.len() as u32,
            indices: self.indices.len() as u32,
            bounds: bounds.map(narrow),
            storage: PrimitiveEncoding::Plain,
            compressed_lengths: [0; 6],
        }))
    }

    fn index(&mut self, mesh: &Mesh, face_colors: Option<&FaceColors>, piece: &Piece, keep: impl Fn(u32) -> bool) {
        self.sources.clear();
        self.tints.clear();
        self.indices.clear();
        if mesh.is_point_cloud() {
            let has_texcoords = !mesh.by_position(List::Texcoord, mesh.texcoords()).is_empty();
            let has_normals = !mesh.by_position(List::Normal, mesh.normals()).is_empty();
            let source = |own: u32| [true, has_texcoords, has_normals].map(|has| if has { own } else { NO_INDEX });
            let kept = piece.ranges().flatten().map(|position| position as u32).filter(|&position| keep(position));
            self.sources.extend(kept.map(|own| (source(own), 0)));
            self.corrections.dropped += (piece.length - self.sources.len()) as u64;
            return;
        }
        let elements = mesh.elements(piece.key.shape());
        let width = elements.shape.least_corners();
        self.heads.clear();
        self.heads.resize((2 * piece.length).next_power_of_two(), 0);
        for range in piece.ranges() {
            for element in range {
                let corners = element * width..(element + 1) * width;
                if elements.indices[0][corners.clone()].iter().all(|&position| keep(position)) {
                    match face_colors.map(|colors| colors.at(element)) {
                        None => corners.for_each(|corner| self.add_corner(&elements, corner, None)),
                        tint => corners.for_each(|corner| self.add_corner(&elements, corner, tint)),
                    }
                }
            }
        }
        self.corrections.dropped += (piece.length - self.indices.len() / width) as u64;
    }

    #[inline(always)]
    fn add_corner(&mut self, elements: &Elements, corner: usize, tint: Option<[u8; 4]>) {
        let source = elements.corner(corner);
        let slot = source[0] as usize & (self.heads.len() - 1);
        let mut entry = self.heads[slot];
        let mut steps = 0;
        while entry != 0 && steps < LONGEST_SEARCH {
            let (known, next) = self.sources[entry as usize - 1];
            if (known[0] == source[0]) & (known[1] == source[1]) & (known[2] == source[2])
                && tint.is_none_or(|tint| self.tints[entry as usize - 1] == tint)
            {
                return self.indices.push(entry - 1);
            }
            entry = next;
            steps += 1;
        }
        self.indices.push(self.sources.len() as u32);
        self.sources.push((source, self.heads[slot]));
        self.tints.extend(tint);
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
                self.corrections.replaced += u64::from(!is_valid);
                if is_valid { [u, 1.0 - v] } else { [0.0, 1.0] }
            }));
        }
    }

    fn gather_normals(&mut self, normals: &[[f32; 3]], shape: Shape) {
        self.normals.clear();
        // Splats and many clouds have zeros for normals. Any other value in their place would light them wrongly.
        let is_zero = |(source, _): &([u32; 3], u32)| normals.get(source[2] as usize) == Some(&[0.0; 3]);
        if !self.uses(List::Normal) || (shape == Shape::Point && self.sources.iter().all(is_zero)) {
            return;
        }
        let mut unusable = 0;
        self.normals.extend(self.sources.iter().map(|(source, _)| {
            let normal = normals.get(source[2] as usize).and_then(|normal| unit(normal.map(f64::from)));
            unusable += u64::from(normal.is_none());
            narrow(normal.unwrap_or_default())
        }));
        self.corrections.replaced += unusable;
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

    /// A vertex whose corners differ in their tangents, as at a mirror's seam, is split.
    #[cfg(feature = "tangents")]
    fn add_tangents(&mut self) -> Result<()> {
        use crate::ops::tangents::{TangentVertex, corner_tangents};
        // With v upwards again, w comes out as glTF wants it.
        let vertex = |vertex: u32| {
            let [u, v] = self.texcoords[vertex as usize];
            let position = self.positions[vertex as usize];
            TangentVertex { position, normal: self.normals[vertex as usize], texcoord: [u, 1.0 - v] }
        };
        // MikkTSpace takes quadratic time in the corners at one point, so a huge fan is taken in parts.
        const MOST_AT_A_POINT: usize = 1 << 10;
        let mut counts = hashbrown::HashMap::<[u32; 3], usize>::new();
        for &index in &self.indices {
            *counts.entry(self.positions[index as usize].map(|own| (own + 0.0).to_bits())).or_default() += 1;
        }
        let has_huge_fan = counts.into_values().any(|count| count > MOST_AT_A_POINT);
        let parts = self.indices.chunks(if has_huge_fan { 3 * MOST_AT_A_POINT / 4 } else { usize::MAX });
        let of_corners = parts.map(|part| corner_tangents(part, vertex)).collect::<Result<Vec<_>>>()?;
        self.tangents.resize(self.positions.len(), [0.0; 4]);
        let mut splits = std::collections::HashMap::new();
        for (index, &tangent) in self.indices.iter_mut().zip(of_corners.iter().flat_map(|part| part.iter())) {
            let vertex = *index as usize;
            if self.tangents[vertex] == [0.0; 4] || self.tangents[vertex] == tangent {
                self.tangents[vertex] = tangent;
                continue;
            }
            *index = *splits.entry((vertex, tangent.map(f32::to_bits))).or_insert_with(|| {
                self.sources.push(self.sources[vertex]);
                self.tints.extend(self.tints.get(vertex).copied());
                self.positions.push(self.positions[vertex]);
                self.normals.push(self.normals[vertex]);
                self.texcoords.push(self.texcoords[vertex]);
                self.tangents.push(tangent);
                self.positions.len() as u32 - 1
            });
        }
        Ok(())
    }

    fn gather_colors(&mut self, mesh: &Mesh, under_texture: bool) {
        self.colors.clear();
        if !self.tints.is_empty() {
            self.corrections.hid_colors |= under_texture;
            let has_alphas = self.tints.iter().any(|tint| tint[3] < 255);
            for tint in self.tints.iter().filter(|_| !under_texture) {
                let [red, green, blue, alpha] = tint.map(|byte| f32::from(byte) / 255.0);
                self.colors.extend([red, green, blue].map(to_linear).into_iter().chain(has_alphas.then_some(alpha)));
            }
            return;
        }
        let rows = self.sources.iter().map(|(source, _)| source[0] as usize);
        if let Some(splat) = SplatColors::of(mesh).filter(|_| !under_texture) {
            self.colors.extend(rows.flat_map(|row| splat.at(row).map(to_linear)));
            return;
        }
        let colors = mesh.colors();
        let alphas = mesh.alphas();
        let has_alphas = !alphas.is_empty() && rows.clone().any(|row| alphas[row] < 1.0);
        if !alphas.is_empty() {
            self.corrections.clamped += rows.clone().filter(|&row| !(0.0..=1.0).contains(&alphas[row])).count() as u64;
        }
        // White is what a vertex without a colour has, and it changes nothing.
        if colors.is_empty() || (!has_alphas && rows.clone().all(|row| colors[row] == [1.0; 3])) {
            return;
        }
        self.corrections.hid_colors |= under_texture;
        let clamped = |value: f32| if value.is_nan() { 1.0 } else { value.clamp(0.0, 1.0) };
        for row in rows.filter(|_| !under_texture) {
            self.corrections.clamped += colors[row].iter().filter(|value| !(0.0..=1.0).contains(*value)).count() as u64;
            self.colors.extend(colors[row].map(|value| to_linear_by_table(clamped(value))));
            self.colors.extend(has_alphas.then(|| clamped(alphas[row])));
        }
    }

    fn features(&self) -> Features {
        Features {
            has_normals: !self.normals.is_empty(),
            has_tangents: !self.tangents.is_empty(),
            has_texcoords: !self.texcoords.is_empty(),
            has_colors: !self.colors.is_empty(),
            has_alphas: self.colors.len() == 4 * self.positions.len(),
        }
    }

    /// The bytes of each array, in the order of [`PrimitiveRecord::arrays`].
    pub fn contents(&self) -> [&[u8]; 6] {
        if !self.compressed.is_empty() {
            return [&self.compressed, &[], &[], &[], &[], &[]];
        }
        [
            cast_slice(&self.positions),
            cast_slice(&self.normals),
            cast_slice(&self.tangents),
            cast_slice(&self.texcoords),
            cast_slice(&self.colors),
            if self.short_indices.is_empty() { cast_slice(&self.indices) } else { cast_slice(&self.short_indices) },
        ]
    }
}
