//! Points spread evenly over a mesh's surface.
//!
//! The area is cut into as many equal strata as there are points, and each gets one. Within a triangle, a point's place
//! in the strata is one coordinate and the golden ratio's multiples are the other, which leaves no clumps or holes.

mod areas;
mod paint;
mod surface;

use fastrand::Rng;
use objrush::internals::{SurfaceColors, map_in_parallel};
use objrush::{Mesh, MeshBuilder, NamedArray, Options, Warning};
use pyo3::exceptions::{PyMemoryError, PyValueError};
use pyo3::prelude::*;

use self::areas::Areas;
use self::paint::Paint;
use self::surface::{Spot, Surface};
use crate::build::{Owner, with_property};

/// The points of a unit of parallel work.
const PIECE: usize = 1 << 15;
/// So many points go through each step together. Short loops let the processor work on several at once.
const BATCH: usize = 256;
/// 2⁶⁴ over the golden ratio.
const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;

pub struct Cloud {
    pub mesh: Mesh,
    pub warnings: Vec<Warning>,
}

/// Picks the spots. Piece `p` of `n` has every `n`th stratum from `p` on, shuffled, so that any prefix of the cloud
/// covers the whole surface too.
struct Picker {
    areas: Areas,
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

    /// Shows the piece's spots a batch at a time, with their places in the piece.
    fn pick(&self, piece: usize, mut take: impl FnMut(&[u16], &[Spot])) {
        let mut shared = Rng::with_seed(self.seed);
        let phase = shared.u64(..);
        let mut random = Rng::with_seed(Rng::with_seed(shared.u64(..) ^ piece as u64).u64(..));
        let mut slots: Vec<u16> = (0..self.piece_len(piece)).map(|slot| slot as u16).collect();
        random.shuffle(&mut slots);
        let stratum_area = self.areas.total() / self.count as f64;
        let pieces = self.pieces();
        let mut walk = self.areas.walk();
        let mut found = Vec::with_capacity(BATCH);
        let mut spots = Vec::with_capacity(BATCH);
        for (batch, slots) in slots.chunks(BATCH).enumerate() {
            let strata = (batch * BATCH..batch * BATCH + slots.len()).map(|number| piece + number * pieces);
            let places = strata.clone().map(|stratum| (stratum as f64 + fraction(random.u64(..))) * stratum_area);
            found.clear();
            found.extend(places.map(|place| walk.find(place)));
            spots.clear();
            spots.extend(strata.zip(&found).map(|(stratum, &(triangle, along))| {
                let across = fraction(phase.wrapping_add(GOLDEN.wrapping_mul(stratum as u64)));
                let reach = along.sqrt();
                Spot { triangle, weights: [1.0 - reach, reach * (1.0 - across), reach * across] }
            }));
            take(slots, &spots);
        }
    }
}

fn fraction(bits: u64) -> f64 {
    (bits >> 11) as f64 / (1u64 << 53) as f64
}

/// An array of the cloud, or none.
fn column<T: bytemuck::Zeroable>(is_wanted: bool, count: usize) -> PyResult<Vec<T>> {
    let zeroed = bytemuck::allocation::try_zeroed_vec(if is_wanted { count } else { 0 });
    zeroed.map_err(|()| PyMemoryError::new_err(format!("no memory for n = {count} points")))
}

/// Takes the next `length` entries, or none of an array that is not wanted.
fn next_piece<'a, T>(rest: &mut &'a mut [T], length: usize) -> &'a mut [T] {
    rest.split_off_mut(..length).unwrap_or_default()
}

/// The same points for the same seed, on any number of threads. The inner error is the caller's fault.
pub fn sample(options: &Options, mesh: &Mesh, count: usize, seed: u64) -> objrush::Result<PyResult<Cloud>> {
    let (colors, warnings) = SurfaceColors::new(options, &options.triangulate(mesh)?)?;
    let areas = Areas::new(options, &Surface::new(colors.mesh()))?;
    if !(areas.total() > 0.0 && areas.total().is_finite()) {
        return Ok(Err(PyValueError::new_err("the mesh has no surface to sample; simplify= thins a point cloud")));
    }
    let paint = Paint::new(&colors);
    let mut columns = match Columns::new(colors.mesh(), paint.is_some(), count) {
        Ok(columns) => columns,
        Err(error) => return Ok(Err(error)),
    };
    columns.fill(options, colors.mesh(), paint.as_ref(), &Picker { areas, count, seed })?;
    let mesh = objrush::internals::build(options, columns.into_builder(&colors))?;
    Ok(Ok(Cloud { mesh, warnings }))
}

/// The cloud's arrays. Those that it does not need are empty.
struct Columns {
    narrow: Vec<[f32; 3]>,
    wide: Vec<[f64; 3]>,
    normals: Vec<[f32; 3]>,
    colors: Vec<[f32; 3]>,
    alphas: Vec<f32>,
    /// The nearest position and the triangle, whose properties a point takes.
    sources: Vec<[usize; 2]>,
}

impl Columns {
    fn new(mesh: &Mesh, has_colors: bool, count: usize) -> PyResult<Self> {
        let is_wide = mesh.positions().as_f64().is_some();
        let has_properties = mesh.position_properties().chain(mesh.face_properties()).next().is_some();
        Ok(Self {
            narrow: column(!is_wide, count)?,
            wide: column(is_wide, count)?,
            normals: column(true, count)?,
            colors: column(has_colors, count)?,
            alphas: column(has_colors, count)?,
            sources: column(has_properties, count)?,
        })
    }

    fn fill(&mut self, options: &Options, mesh: &Mesh, paint: Option<&Paint>, picker: &Picker) -> objrush::Result<()> {
        let surface = &Surface::new(mesh);
        let mut narrow = &mut self.narrow[..];
        let mut wide = &mut self.wide[..];
        let mut normals = &mut self.normals[..];
        let mut colors = &mut self.colors[..];
        let mut alphas = &mut self.alphas[..];
        let mut sources = &mut self.sources[..];
        let jobs = (0..picker.pieces()).map(|piece| {
            let length = picker.piece_len(piece);
            let narrow = next_piece(&mut narrow, length);
            let wide = next_piece(&mut wide, length);
            let normals = next_piece(&mut normals, length);
            let colors = next_piece(&mut colors, length);
            let alphas = next_piece(&mut alphas, length);
            let sources = next_piece(&mut sources, length);
            move || {
                let mut corners = Vec::with_capacity(BATCH);
                picker.pick(piece, |slots, spots| {
                    corners.clear();
                    corners.extend(spots.iter().map(|spot| surface.corners(spot.triangle)));
                    let points = slots.iter().map(|&slot| usize::from(slot)).zip(spots).zip(&corners);
                    for ((slot, spot), &corners) in points.clone() {
                        let [x, y, z] = spot.mix(corners);
                        match wide.get_mut(slot) {
                            Some(wide) => *wide = [x, y, z],
                            None => narrow[slot] = [x as f32, y as f32, z as f32],
                        }
                    }
                    for ((slot, &spot), &corners) in points.clone() {
                        normals[slot] = surface.normal(spot, corners);
                    }
                    for ((slot, &spot), _) in points {
                        if let Some([red, green, blue, alpha]) = paint.map(|paint| paint.at(spot)) {
                            colors[slot] = [red, green, blue];
                            alphas[slot] = alpha;
                        }
                        if let Some(source) = sources.get_mut(slot) {
                            *source = [surface.nearest(spot), spot.triangle];
                        }
                    }
                })
            }
        });
        map_in_parallel(options, jobs, |mut job| job()).map(drop)
    }

    fn into_builder(self, surface: &SurfaceColors) -> MeshBuilder {
        let mesh = surface.mesh();
        let start = if self.wide.is_empty() { MeshBuilder::new(self.narrow) } else { MeshBuilder::new_f64(self.wide) };
        let mut builder = start.normals(self.normals, Vec::new()).colors(self.colors);
        // Filtering an opaque texture can fall short of 1 by rounding.
        if self.alphas.iter().any(|&alpha| alpha < 0.999) {
            builder = builder.alphas(self.alphas);
        }
        let is_free = |own: &NamedArray| {
            !surface.is_face_color(own.name) && mesh.position_properties().all(|other| other.name != own.name)
        };
        let of_positions = mesh.position_properties().map(|property| (property, Owner::Position));
        let of_faces = mesh.face_properties().filter(is_free).map(|property| (property, Owner::Face));
        for (property, owner) in of_positions.chain(of_faces) {
            let size = property.data_type.size();
            let values =
                self.sources.iter().flat_map(|source| &property.bytes[source[owner as usize] * size..][..size]);
            let values: Vec<u8> = values.copied().collect();
            builder = with_property(builder, Owner::Position, property.name, property.data_type, &values);
        }
        mesh.origin().into_iter().fold(builder, MeshBuilder::origin)
    }
}
