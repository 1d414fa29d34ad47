//! Decodes a range of a primitive's vertices, and puts them where their node says.

use std::ops::Range;
use std::sync::LazyLock;

use super::accessor::Accessor;
use super::transform::{NodeTransform, SceneFrame, UvTransform};
use crate::assets::pixels::to_srgb;
use crate::mesh::DataType;
use crate::mesh::schema::{ArrayId, List};
use crate::ops::vector::{add, narrow, unit};
use crate::read::ingest::{ChunkMesh, DecodeParams};

/// The sRGB value of each linear one of 16 bits, which include those of 8.
static SRGB: LazyLock<Vec<f32>> =
    LazyLock::new(|| (0..=u16::MAX).map(|value| encoded(f32::from(value) / 65535.0)).collect());

fn encoded(linear: f32) -> f32 {
    if linear < 1.0 { to_srgb(linear.max(0.0)) } else { 1.0 }
}

/// The attributes that one or more primitives of a mesh use. All have at least as many rows as the positions.
pub(super) struct VertexSet {
    pub positions: Accessor,
    pub texcoords: Option<Accessor>,
    pub normals: Option<Accessor>,
    pub colors: Option<Accessor>,
    pub uv_transform: UvTransform,
    /// The linear colour that multiplies the vertices' own. `None` if they are to have no colours.
    pub tint: Option<[f32; 3]>,
    pub shows_alpha: bool,
}

/// Arrays that one task reuses from primitive to primitive.
#[derive(Default)]
pub(super) struct VertexScratch {
    stored: Vec<[f32; 3]>,
    placed: Vec<[f64; 3]>,
    colors: Vec<[f32; 4]>,
}

impl VertexSet {
    pub fn decode(
        &self,
        range: Range<usize>,
        (transform, frame): (&NodeTransform, SceneFrame),
        params: &DecodeParams,
        scratch: &mut VertexScratch,
        part: &mut ChunkMesh,
    ) {
        self.decode_colors(range.clone(), scratch, part);
        if let Some(texcoords) = &self.texcoords {
            let rows = part.texcoords.lengthen(2 * range.len()).as_chunks_mut::<2>().0;
            texcoords.read_floats(range.start, rows);
            // v runs downwards in glTF.
            if self.uv_transform == UvTransform::IDENTITY {
                rows.iter_mut().for_each(|uv| uv[1] = 1.0 - uv[1]);
            } else {
                for uv in rows {
                    let [u, v] = self.uv_transform.apply(uv.map(f64::from));
                    *uv = [u as f32, (1.0 - v) as f32];
                }
            }
        }
        if let Some(normals) = &self.normals {
            let rows = part.normals.lengthen(3 * range.len()).as_chunks_mut().0;
            normals.read_floats(range.start, rows);
            if !transform.only_translates() || normals.data_type != DataType::F32 {
                let for_normals = transform.for_normals();
                for normal in rows.iter_mut() {
                    *normal = unit(for_normals.direction(normal.map(f64::from))).map_or(*normal, narrow);
                }
            }
            frame.turn(rows);
        }

        let is_in_place = *transform == NodeTransform::IDENTITY;
        if is_in_place && frame.center.is_none() && !params.reads_f64() {
            let rows = part.positions_f32.lengthen(3 * range.len()).as_chunks_mut().0;
            self.positions.read_floats(range.start, rows);
            return frame.turn(rows);
        }
        let VertexScratch { stored, placed, .. } = scratch;
        stored.resize(range.len(), [0.0; 3]);
        self.positions.read_floats(range.start, stored);
        placed.clear();
        let widened = stored.iter().map(|position| position.map(f64::from));
        if is_in_place {
            placed.extend(widened);
        } else {
            placed.extend(widened.map(|position| transform.point(position)));
        }
        frame.turn(placed);
        if let Some(center) = frame.center {
            placed.iter_mut().for_each(|position| *position = add(*position, center));
        }
        part.push_f64_positions(placed, params);
    }

    /// Must come before the positions are added.
    fn decode_colors(&self, range: Range<usize>, scratch: &mut VertexScratch, part: &mut ChunkMesh) {
        let Some(tint) = self.tint else { return };
        let before = part.count(List::Position);
        let rows = part.padded(ArrayId::Colors, before).lengthen(3 * range.len()).as_chunks_mut::<3>().0;
        let Some(colors) = &self.colors else { return rows.fill(tint.map(encoded)) };
        colors.read_floats(range.start, rows);
        if tint == [1.0; 3] && colors.data_type.size() <= 2 {
            let table = &SRGB[..];
            for value in rows.as_flattened_mut() {
                *value = table[usize::from((*value * 65535.0 + 0.5) as u16)];
            }
        } else {
            for color in rows {
                *color = [0, 1, 2].map(|channel| encoded(color[channel] * tint[channel]));
            }
        }
        if self.shows_alpha && colors.width == 4 {
            scratch.colors.resize(range.len(), [0.0; 4]);
            colors.read_floats(range.start, &mut scratch.colors);
            let alphas = part.padded(ArrayId::Alphas, before).lengthen(range.len());
            for (alpha, color) in alphas.iter_mut().zip(&scratch.colors) {
                *alpha = if color[3] < 1.0 { color[3].max(0.0) } else { 1.0 };
            }
        }
    }
}
