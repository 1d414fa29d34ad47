//! Spreads points evenly over a mesh's surface, by stratified sampling.
//!
//! The total area is cut into as many equal strata as there are points, and each stratum gets one point. Within its
//! triangle, one coordinate of a point comes from its place in the running sum of areas, and the other from the
//! multiples of the golden ratio. That leaves fewer clumps and gaps than independent random points do.

mod areas;
mod colors;
mod triangles;

use fastrand::Rng;

use self::areas::CumulativeAreas;
use self::colors::SurfaceColors;
use self::triangles::{SampledTriangles, SurfacePoint};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::warning::Warnings;
use crate::exec::Context;
use crate::mesh::properties::with_scalar;
use crate::mesh::{Mesh, MeshBuilder, NamedArray};

/// The most points in a piece, which is one parallel task.
const PIECE: usize = 1 << 15;
/// This many points go through each step together. Short loops let the processor work on several at once.
const BATCH: usize = 256;
/// 2⁶⁴ divided by the golden ratio.
const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;

/// Picks the points. Piece `p` of `n` has every `n`th stratum from `p` on, shuffled, so that any prefix of the cloud
/// covers the whole surface too.
struct Picker {
    areas: CumulativeAreas,
    count: usize,
    seed: u64,
}

impl Picker {
    fn pieces(&self) -> usize {
        self.count.div_ceil(PIECE)
    }

    fn piece_len(&self, piece: usize) -> usize {
        (self.count - piece).div_ceil(self.pieces())
    }

    /// Gives `take` the piece's points a batch at a time, each with the row of the piece in which it goes.
    fn pick(&self, piece: usize, mut take: impl FnMut(&[u16], &[SurfacePoint])) {
        let mut shared = Rng::with_seed(self.seed);
        let phase = shared.u64(..);
        let mut random = Rng::with_seed(Rng::with_seed(shared.u64(..) ^ piece as u64).u64(..));
        let mut slots: Vec<u16> = (0..self.piece_len(piece)).map(|slot| slot as u16).collect();
        random.shuffle(&mut slots);
        let stratum_area = self.areas.total() / self.count as f64;
        let pieces = self.pieces();
        let mut cursor = self.areas.cursor();
        let mut found = Vec::with_capacity(BATCH);
        let mut points = Vec::with_capacity(BATCH);
        for (batch, slots) in slots.chunks(BATCH).enumerate() {
            let strata = (batch * BATCH..batch * BATCH + slots.len()).map(|number| piece + number * pieces);
            let places = strata.clone().map(|stratum| (stratum as f64 + fraction(random.u64(..))) * stratum_area);
            found.clear();
            found.extend(places.map(|place| cursor.find(place)));
            points.clear();
            points.extend(strata.zip(&found).map(|(stratum, &(triangle, along))| {
                let across = fraction(phase.wrapping_add(GOLDEN.wrapping_mul(stratum as u64)));
                let reach = along.sqrt();
                SurfacePoint { triangle, weights: [1.0 - reach, reach * (1.0 - across), reach * across] }
            }));
            take(slots, &points);
        }
    }
}

/// A number from 0 up to 1, made of the high bits.
fn fraction(bits: u64) -> f64 {
    (bits >> 11) as f64 / (1u64 << 53) as f64
}

/// An array of zeros for the cloud, which is empty unless it is wanted.
fn column<T: bytemuck::Zeroable>(is_wanted: bool, count: usize) -> Result<Vec<T>> {
    let zeroed = bytemuck::allocation::try_zeroed_vec(if is_wanted { count } else { 0 });
    zeroed.map_err(|()| Error::new(ErrorKind::Memory, format!("there is not enough memory for {count} points")))
}

/// Takes the next `length` entries, or none of an array that is not wanted.
fn next_piece<'a, T>(rest: &mut &'a mut [T], length: usize) -> &'a mut [T] {
    rest.split_off_mut(..length).unwrap_or_default()
}

/// Samples a mesh that has only triangles and whose implicit attributes are resolved.
pub(crate) fn sample(mesh: &Mesh, count: usize, seed: u64, context: &Context, warnings: &mut Warnings) -> Result<Mesh> {
    let areas = CumulativeAreas::new(&SampledTriangles::new(mesh), context)?;
    if !(areas.total() > 0.0 && areas.total().is_finite()) {
        let error = Error::invalid("the mesh has no surface to sample");
        return Err(error.with_help("to thin a point cloud, simplify it").suggesting(&["simplify"]));
    }
    let paint = SurfaceColors::new(mesh, context, warnings)?;
    let mut cloud = CloudArrays::new(mesh, paint.is_some(), count)?;
    cloud.fill(mesh, paint.as_ref(), &Picker { areas, count, seed }, context)?;
    cloud.into_builder(mesh, paint.as_ref()).build_with(context)
}

/// The cloud's arrays. Those that it does not need are empty.
struct CloudArrays {
    positions_f32: Vec<[f32; 3]>,
    positions_f64: Vec<[f64; 3]>,
    normals: Vec<[f32; 3]>,
    colors: Vec<[f32; 3]>,
    alphas: Vec<f32>,
    /// The nearest position and the triangle, whose properties a point takes.
    sources: Vec<[usize; 2]>,
}

impl CloudArrays {
    fn new(mesh: &Mesh, has_colors: bool, count: usize) -> Result<Self> {
        let is_f64 = mesh.positions().as_f64().is_some();
        let has_properties = mesh.position_properties().chain(mesh.face_properties()).next().is_some();
        Ok(Self {
            positions_f32: column(!is_f64, count)?,
            positions_f64: column(is_f64, count)?,
            normals: column(true, count)?,
            colors: column(has_colors, count)?,
            alphas: column(has_colors, count)?,
            sources: column(has_properties, count)?,
        })
    }

    fn fill(&mut self, mesh: &Mesh, paint: Option<&SurfaceColors>, picker: &Picker, context: &Context) -> Result<()> {
        let surface = &SampledTriangles::new(mesh);
        let mut positions_f32 = &mut self.positions_f32[..];
        let mut positions_f64 = &mut self.positions_f64[..];
        let mut normals = &mut self.normals[..];
        let mut colors = &mut self.colors[..];
        let mut alphas = &mut self.alphas[..];
        let mut sources = &mut self.sources[..];
        let jobs = (0..picker.pieces()).map(|piece| {
            let length = picker.piece_len(piece);
            let positions_f32 = next_piece(&mut positions_f32, length);
            let positions_f64 = next_piece(&mut positions_f64, length);
            let normals = next_piece(&mut normals, length);
            let colors = next_piece(&mut colors, length);
            let alphas = next_piece(&mut alphas, length);
            let sources = next_piece(&mut sources, length);
            move || {
                let mut corners = Vec::with_capacity(BATCH);
                picker.pick(piece, |slots, points| {
                    corners.clear();
                    corners.extend(points.iter().map(|point| surface.corners(point.triangle)));
                    let picked = slots.iter().map(|&slot| usize::from(slot)).zip(points).zip(&corners);
                    for ((slot, point), &corners) in picked.clone() {
                        let [x, y, z] = point.interpolate(corners);
                        match positions_f64.get_mut(slot) {
                            Some(position) => *position = [x, y, z],
                            None => positions_f32[slot] = [x as f32, y as f32, z as f32],
                        }
                    }
                    for ((slot, &point), &corners) in picked.clone() {
                        normals[slot] = surface.normal(point, corners);
                    }
                    for ((slot, &point), _) in picked {
                        if let Some([red, green, blue, alpha]) = paint.map(|paint| paint.at(point)) {
                            colors[slot] = [red, green, blue];
                            alphas[slot] = alpha;
                        }
                        if let Some(source) = sources.get_mut(slot) {
                            *source = [surface.nearest(point), point.triangle];
                        }
                    }
                })
            }
        });
        context.for_each(jobs, |mut job| {
            job();
            Ok(())
        })
    }

    fn into_builder(self, mesh: &Mesh, paint: Option<&SurfaceColors>) -> MeshBuilder {
        let start = if self.positions_f64.is_empty() {
            MeshBuilder::new(self.positions_f32)
        } else {
            MeshBuilder::new_f64(self.positions_f64)
        };
        let mut builder = start.normals(self.normals, Vec::new()).colors(self.colors);
        // Filtering an opaque texture can fall short of 1 by rounding.
        if self.alphas.iter().any(|&alpha| alpha < 0.999) {
            builder = builder.alphas(self.alphas);
        }
        for property in mesh.position_properties() {
            builder = with_gathered(builder, property, self.sources.iter().map(|&[position, _]| position));
        }
        for property in mesh.face_properties() {
            let is_color = paint.is_some_and(|paint| paint.uses_face_property(property.name));
            let is_name_taken = mesh.position_properties().any(|other| other.name == property.name);
            if !is_color && !is_name_taken {
                builder = with_gathered(builder, property, self.sources.iter().map(|&[_, triangle]| triangle));
            }
        }
        match mesh.origin() {
            Some(origin) => builder.origin(origin),
            None => builder,
        }
    }
}

/// Adds these rows of `property` to the cloud, as a property of its points.
fn with_gathered(builder: MeshBuilder, property: NamedArray, rows: impl Iterator<Item = usize>) -> MeshBuilder {
    with_scalar!(property.data_type, T => {
        let values = property.as_slice::<T>().expect("`T` is the property's type");
        builder.position_property(property.name, rows.map(|row| values[row]).collect())
    })
}
