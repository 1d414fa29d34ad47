//! Has meshoptimizer collapse the edges of one patch.

use meshopt::{
    SimplifyOptions, SimplifyVertex, VertexDataAdapter, generate_position_remap, simplify_with_attributes_and_locks,
};

use super::mend::mended;
use super::patch::{CLASS, Form, Patch};

/// A change of 1 along a distance counts as moving this many times that distance.
const NORMAL_WEIGHT: f32 = 0.5;
const COLOR_WEIGHT: f32 = 1.0;
/// A texture that slips over the surface counts as moving this share of the way.
const SLIP_WEIGHT: f32 = 0.2;
/// Beyond this weight over a patch's range of texture coordinates, the rounding of f32 would count as error.
const MOST_TEXCOORD_WEIGHT: f32 = 50.0;

pub(super) struct Collapser<'a> {
    form: &'a Form,
    patch: Patch,
    flags: Vec<SimplifyVertex>,
    weights: Vec<f32>,
    options: SimplifyOptions,
}

fn positions<'a>(patch: &'a Patch, form: &Form) -> VertexDataAdapter<'a> {
    VertexDataAdapter::new(bytemuck::cast_slice(&patch.vertices), 4 * form.width, 0).expect("vertices are whole")
}

impl<'a> Collapser<'a> {
    /// A patch that `is_partial` lacks some of its locks, so its whole border is locked.
    pub fn new(patch: Patch, form: &'a Form, is_partial: bool) -> Self {
        let mut flags = vec![SimplifyVertex::None; patch.vertices.len() / form.width];
        patch.locked.iter().for_each(|&vertex| flags[vertex as usize] |= SimplifyVertex::Lock);
        let mut options = SimplifyOptions::ErrorAbsolute | SimplifyOptions::ErrorClamped;
        options.set(SimplifyOptions::LockBorder, is_partial);
        if !form.normal.is_empty() || !form.color.is_empty() {
            // A crease or a change of colour may give way where the error allows. Other seams may not.
            options |= SimplifyOptions::Permissive;
            let seam_words = CLASS..form.texcoord.end;
            for (vertex, &place) in (0..).zip(&generate_position_remap(&positions(&patch, form))) {
                if patch.vertex(vertex, form)[seam_words.clone()] != patch.vertex(place, form)[seam_words.clone()] {
                    flags[vertex as usize] |= SimplifyVertex::Protect;
                }
            }
        }
        let texcoord = form.texcoord.clone().map(|_| texcoord_weight(&patch, form));
        let weights = texcoord
            .chain(form.normal.clone().map(|_| NORMAL_WEIGHT))
            .chain(form.color.clone().map(|_| COLOR_WEIGHT))
            .collect();
        Self { form, patch, flags, weights, options }
    }

    pub fn patch(&self) -> &Patch {
        &self.patch
    }

    pub fn locked_vertices(&self) -> usize {
        self.flags.iter().filter(|flags| flags.contains(SimplifyVertex::Lock)).count()
    }

    /// What is left of `corners` at this many triangles or this error, whichever comes first; and the error.
    pub fn collapse(&self, corners: &[u32], triangles: usize, most_error: f32) -> (Vec<u32>, f32) {
        if corners.len() / 3 <= triangles {
            return (corners.to_vec(), 0.0);
        }
        let mut error = 0.0;
        let left = simplify_with_attributes_and_locks(
            corners,
            &positions(&self.patch, self.form),
            bytemuck::cast_slice(&self.patch.vertices[self.form.values.start..]),
            &self.weights,
            4 * self.form.width,
            &self.flags,
            3 * triangles,
            most_error,
            self.options,
            Some(&mut error),
        );
        (left, error)
    }

    /// The patch that `corners` make, with no pinches that `error` explains.
    pub fn mended(&self, corners: Vec<u32>, error: f64) -> Patch {
        let places = generate_position_remap(&positions(&self.patch, self.form));
        self.patch.with_corners(mended(&self.patch, self.form, &places, corners, error), self.form)
    }
}

/// The simplifier multiplies a change by about the length of an edge, so dividing by an edge's length in the texture
/// turns a change of texture coordinate into the distance that the texture slips.
fn texcoord_weight(patch: &Patch, form: &Form) -> f32 {
    let texcoord =
        |vertex: u32| [0, 1].map(|axis| f32::from_bits(patch.vertex(vertex, form)[form.texcoord.start + axis]));
    let mut area = 0.0;
    let mut largest = f32::MIN_POSITIVE;
    for triangle in patch.corners.as_chunks::<3>().0 {
        let [a, b, c] = triangle.map(texcoord);
        area += f64::from((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])).abs();
        largest = largest.max(a[0].abs()).max(a[1].abs());
    }
    let edge = (area / patch.triangles() as f64).sqrt() as f32;
    if edge.is_normal() { (SLIP_WEIGHT / edge).min(MOST_TEXCOORD_WEIGHT / largest) } else { 0.0 }
}
