//! Quantizes a primitive, orders it for the meshopt codecs, and encodes it.

use hashbrown::HashMap;
use optimesh::{indexcodec, spatialorder, vcacheoptimizer, vertexcodec, vertexfilter};

use super::primitive::Primitive;
use super::quantization::Quantization;
use super::record::{PrimitiveEncoding, PrimitiveRecord};
use crate::assets::pixels::to_byte;
use crate::mesh::far::{bounds_of_bulk, finite_sample};
use crate::mesh::schema::Shape;
use crate::mesh::{Bounds, Mesh, Positions};
use crate::ops::vector::{Vector, dot, narrow, sub};

/// The mesh's longest side has at least this many steps.
const STEPS_PER_SIDE: f64 = 12_000.0;
/// So has a typical edge, so that the shading of a dense scan does not get rough.
const STEPS_PER_EDGE: f64 = 12.0;
/// A cloud gets all that 16 bits hold, and at least these steps between neighbouring points.
const STEPS_PER_CLOUD_SIDE: f64 = 32_000.0;
const STEPS_PER_SPACING: f64 = 4.0;
/// The longest side counts for at most this many times the second. Otherwise heights in metres would set the step for
/// longitudes and latitudes.
const MOST_ELONGATION: f64 = 16.0;
const SAMPLES: usize = 1000;

/// A float with a shared exponent has a mantissa of 24 bits, with the sign.
const LARGEST_MANTISSA: f64 = 8_388_607.0;
/// `EXT_meshopt_compression` has only the first version of the vertex codec.
const VERTEX_CODEC: i32 = 0;

/// The words of a quantized vertex: three of the position, then the normal, the tangent, two of the texture
/// coordinate, and the colour.
type VertexWords = [u32; 8];

/// The step to which the positions of a mesh within `bounds` can be rounded without that showing.
pub(crate) fn position_step(mesh: &Mesh, [low, high]: Bounds) -> f64 {
    // Stray positions do not count towards the size.
    let bulk = bounds_of_bulk(mesh).map_or([0.0; 3], |[low, high]| sub(high, low));
    let most = 4.0 * bulk.into_iter().fold(0.0, f64::max);
    let mut sides = sub(high, low).map(|side| if most > 0.0 { side.min(most) } else { side });
    sides.sort_by(f64::total_cmp);
    let side = if sides[1] > 0.0 { sides[2].min(MOST_ELONGATION * sides[1]) } else { sides[2] };
    let step = match median_edge(mesh) {
        Some(edge) => (side / STEPS_PER_SIDE).min(edge / STEPS_PER_EDGE),
        None => (side / STEPS_PER_CLOUD_SIDE).min(point_spacing(mesh).unwrap_or(f64::INFINITY) / STEPS_PER_SPACING),
    };
    step.max(1e-30).log2().floor().exp2()
}

/// The median of those of some squared lengths that are neither 0 nor infinite, as a length.
fn median_length(squares: impl Iterator<Item = f64>) -> Option<f64> {
    let mut squares: Vec<f64> = squares.filter(|square| square.is_normal()).collect();
    squares.sort_by(f64::total_cmp);
    squares.get(squares.len() / 2).map(|square| square.sqrt())
}

fn squared_distance(from: Vector, to: Vector) -> f64 {
    dot(sub(from, to), sub(from, to))
}

fn median_edge(mesh: &Mesh) -> Option<f64> {
    let (positions, corners) = (mesh.positions(), mesh.faces().position_indices());
    let edges = corners.as_chunks::<3>().0.iter().step_by(corners.len() / 3 / SAMPLES + 1);
    let median = median_length(edges.map(|&[start, end, _]| squared_distance(positions.at(start), positions.at(end))));
    mesh.release_pages();
    median
}

/// The usual distance from a point to its nearest neighbour, estimated from a sample as if the points lay on a surface.
fn point_spacing(mesh: &Mesh) -> Option<f64> {
    let stride = mesh.positions().len() / SAMPLES + 1;
    let sample = finite_sample(mesh, stride);
    let to_nearest = |&point: &Vector| {
        let squares = sample.iter().map(|&other| squared_distance(point, other));
        squares.filter(|&square| square > 0.0).fold(f64::INFINITY, f64::min)
    };
    Some(median_length(sample.iter().map(to_nearest))? / (stride as f64).sqrt())
}

impl Quantization {
    /// `may_scale_nodes` says whether the root nodes are free to take the grid's corner and step.
    pub fn new(step: f64, [low, high]: Bounds, longest_texture_side: usize, may_scale_nodes: bool) -> Self {
        let corner = low.map(|own| (own / step).floor() * step);
        let is_short = may_scale_nodes && (0..3).all(|axis| (high[axis] - corner[axis]) / step < f64::from(u16::MAX));
        // A step is half a texel, or a whole one in a texture so large that it is seldom seen texel by texel.
        let side_bits = longest_texture_side.max(1024).next_power_of_two().ilog2();
        let texcoord_bits = if side_bits < 12 { side_bits + 1 } else { side_bits };
        Self { step, short_grid_corner: is_short.then_some(corner), texcoord_exponent: -(texcoord_bits as i32) }
    }
}

/// The word that the filter `EXPONENTIAL` decodes to the multiple of 2 to the `exponent` that is nearest to `value`.
fn exponential(value: f64, mut exponent: i32, mut scale: f64) -> u32 {
    while (value * scale).abs() > LARGEST_MANTISSA {
        exponent += 1;
        scale /= 2.0;
    }
    (exponent as u32) << 24 | (value * scale).round() as i32 as u32 & 0xFF_FFFF
}

/// What [`exponential`] gave, as a number again.
fn from_exponential(word: u32) -> f32 {
    ((word << 8) as i32 >> 8) as f32 * ((word as i32 >> 24) as f32).exp2()
}

fn octahedral([x, y, z, w]: [f32; 4]) -> u32 {
    let mut bytes = [0i8; 4];
    vertexfilter::encode_filter_oct8(&mut bytes, 8, &[x, y, z, w]);
    bytemuck::cast(bytes)
}

impl Primitive {
    /// Replaces the arrays by their compressed bytes, and returns the record of those.
    pub(super) fn compress(&mut self, mut record: PrimitiveRecord, quantization: &Quantization) -> PrimitiveRecord {
        let mut vertices = self.quantized(quantization);
        if self.indices.is_empty() {
            let mut places = vec![0; vertices.len()];
            spatialorder::spatial_sort_remap(&mut places, self.positions.as_flattened(), vertices.len(), 12);
            for (place, vertex) in places.into_iter().zip(vertices.clone()) {
                vertices[place as usize] = vertex;
            }
        } else {
            vertices = in_order_of_use(&vertices, &mut self.indices);
            if record.shape == Shape::Face {
                let unordered = self.indices.clone();
                vcacheoptimizer::optimize_vertex_cache_strip(&mut self.indices, &unordered, vertices.len());
                vertices = in_order_of_use(&vertices, &mut self.indices);
            }
        }
        let is_short = quantization.short_grid_corner.is_some();
        let stored = |words: &VertexWords| {
            let shorts: [u16; 4] = bytemuck::cast([words[0], words[1]]);
            [0, 1, 2].map(|axis| if is_short { shorts[axis].into() } else { from_exponential(words[axis]) })
        };
        let positions: Vec<[f32; 3]> = vertices.iter().map(stored).collect();
        record.bounds = Positions::F32(&positions).bounds().unwrap_or_default().map(narrow);
        record.vertices = vertices.len() as u32;
        record.storage = if is_short { PrimitiveEncoding::ShortPositions } else { PrimitiveEncoding::FloatPositions };
        for (number, array) in record.arrays().enumerate() {
            let stride = array.layout.stride as usize;
            let bytes = match array.attribute {
                Some("POSITION") => encoded_attribute(&vertices, 0, stride),
                Some("NORMAL") => encoded_attribute(&vertices, 3, stride),
                Some("TANGENT") => encoded_attribute(&vertices, 4, stride),
                Some("TEXCOORD_0") => encoded_attribute(&vertices, 5, stride),
                Some(_) => encoded_attribute(&vertices, 7, stride),
                None => encoded_indices(&self.indices, vertices.len(), record.shape),
            };
            record.compressed_lengths[number] = bytes.len() as u32;
            self.compressed.extend(bytes);
            self.compressed.resize(self.compressed.len().next_multiple_of(4), 0);
        }
        record
    }

    fn quantized(&self, quantization: &Quantization) -> Vec<VertexWords> {
        let Quantization { step, short_grid_corner, texcoord_exponent } = *quantization;
        let (step_exponent, texcoord_scale) = (step.log2() as i32, f64::from(-texcoord_exponent).exp2());
        let channels = self.colors.len() / self.positions.len();
        let vertex = |(index, position): (usize, &[f32; 3])| {
            let mut words = VertexWords::default();
            let position = position.map(f64::from);
            match short_grid_corner {
                Some(corner) => {
                    let [x, y, z] = sub(position, corner).map(|own| (own / step + 0.5) as u16);
                    words[..2].copy_from_slice(&bytemuck::cast::<_, [u32; 2]>([x, y, z, 0]));
                }
                None => words[..3].copy_from_slice(&position.map(|own| exponential(own, step_exponent, 1.0 / step))),
            }
            words[3] = self.normals.get(index).map_or(0, |&[x, y, z]| octahedral([x, y, z, 0.0]));
            words[4] = self.tangents.get(index).map_or(0, |&tangent| octahedral(tangent));
            if let Some(texcoord) = self.texcoords.get(index) {
                words[5..7]
                    .copy_from_slice(&texcoord.map(|own| exponential(own.into(), texcoord_exponent, texcoord_scale)));
            }
            let color = &self.colors[index * channels..][..channels];
            words[7] =
                u32::from_le_bytes([0, 1, 2, 3].map(|channel| color.get(channel).map_or(0, |&own| to_byte(own))));
            words
        };
        self.positions.iter().enumerate().map(vertex).collect()
    }
}

/// The distinct vertices in the order of their first use. The indices are changed to match.
fn in_order_of_use(vertices: &[VertexWords], indices: &mut [u32]) -> Vec<VertexWords> {
    let mut numbers = vec![u32::MAX; vertices.len()];
    let mut known = HashMap::with_capacity(vertices.len());
    let mut ordered = Vec::new();
    for index in indices {
        let number = &mut numbers[*index as usize];
        if *number == u32::MAX {
            *number = *known.entry(&vertices[*index as usize]).or_insert_with(|| {
                ordered.push(vertices[*index as usize]);
                ordered.len() as u32 - 1
            });
        }
        *index = *number;
    }
    ordered
}

/// Encodes `stride` bytes of each vertex, from the word `first` on.
fn encoded_attribute(vertices: &[VertexWords], first: usize, stride: usize) -> Vec<u8> {
    let words: Vec<u32> = vertices.iter().flat_map(|words| &words[first..first + stride / 4]).copied().collect();
    let mut bytes = vec![0; vertexcodec::encode_vertex_buffer_bound(vertices.len(), stride)];
    let data = bytemuck::cast_slice(&words);
    let length = vertexcodec::encode_vertex_buffer_level(&mut bytes, data, vertices.len(), stride, 2, VERTEX_CODEC);
    bytes.truncate(length);
    bytes
}

fn encoded_indices(indices: &[u32], vertices: usize, shape: Shape) -> Vec<u8> {
    let mut bytes;
    let length = if shape == Shape::Face {
        bytes = vec![0; indexcodec::encode_index_buffer_bound(indices.len(), vertices)];
        indexcodec::encode_index_buffer(&mut bytes, indices)
    } else {
        bytes = vec![0; indexcodec::encode_index_sequence_bound(indices.len(), vertices)];
        indexcodec::encode_index_sequence(&mut bytes, indices)
    };
    bytes.truncate(length);
    bytes
}
