//! The transforms of nodes and of texture coordinates, in f64.

use super::schema::{Gltf, Node, TextureTransformJson};
use crate::ops::vector::{Vector, add, cross, dot};

/// Takes a node's coordinates to those of its parent, or of the scene.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct NodeTransform {
    /// Where the three axes go.
    pub axes: [Vector; 3],
    pub translation: Vector,
}

impl NodeTransform {
    pub const IDENTITY: Self =
        Self { axes: [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]], translation: [0.0; 3] };

    pub fn of(node: &Node) -> Self {
        if let Some(matrix) = &node.matrix {
            return Self::from_matrix(matrix);
        }
        Self::from_parts(node.translation, node.rotation.as_deref().copied(), node.scale.as_deref().copied())
    }

    /// The matrix lists one column after another.
    pub fn from_matrix(matrix: &[f64; 16]) -> Self {
        let column = |number: usize| [0, 1, 2].map(|row| matrix[4 * number + row]);
        Self { axes: [0, 1, 2].map(column), translation: column(3) }
    }

    /// Scales, then rotates by the quaternion `xyzw`, and then translates.
    pub fn from_parts(translation: Option<Vector>, rotation: Option<[f64; 4]>, scale: Option<Vector>) -> Self {
        let [x, y, z, w] = rotation.unwrap_or_default();
        // Dividing by the square makes up for a quaternion whose rounding left it a little off unit length.
        let square = x * x + y * y + z * z + w * w;
        let factor = if square > 0.0 { 2.0 / square } else { 0.0 };
        let turned = [
            [1.0 - factor * (y * y + z * z), factor * (x * y + z * w), factor * (x * z - y * w)],
            [factor * (x * y - z * w), 1.0 - factor * (x * x + z * z), factor * (y * z + x * w)],
            [factor * (x * z + y * w), factor * (y * z - x * w), 1.0 - factor * (x * x + y * y)],
        ];
        let scale = scale.unwrap_or([1.0; 3]);
        let axes = [0, 1, 2].map(|axis| turned[axis].map(|part| part * scale[axis]));
        Self { axes, translation: translation.unwrap_or_default() }
    }

    /// The transform that applies `inner` first, and then this one.
    pub fn after(&self, inner: &Self) -> Self {
        Self { axes: inner.axes.map(|axis| self.direction(axis)), translation: self.point(inner.translation) }
    }

    #[inline(always)]
    pub fn direction(&self, [x, y, z]: Vector) -> Vector {
        let [first, second, third] = &self.axes;
        [0, 1, 2].map(|row| first[row] * x + second[row] * y + third[row] * z)
    }

    #[inline(always)]
    pub fn point(&self, point: Vector) -> Vector {
        add(self.direction(point), self.translation)
    }

    pub fn only_translates(&self) -> bool {
        self.axes == Self::IDENTITY.axes
    }

    /// Whether it turns a surface inside out, so that its triangles must be reversed.
    pub fn mirrors(&self) -> bool {
        dot(cross(self.axes[0], self.axes[1]), self.axes[2]) < 0.0
    }

    /// The inverse transpose, times a positive number. It exists even for a transform that flattens.
    pub fn for_normals(&self) -> Self {
        let [x, y, z] = self.axes;
        let sign = if self.mirrors() { -1.0 } else { 1.0 };
        let axes = [cross(y, z), cross(z, x), cross(x, y)].map(|axis| axis.map(|part| sign * part));
        Self { axes, translation: [0.0; 3] }
    }
}

/// Takes the scene's coordinates, in which y is up, to those that the file was made from.
#[derive(Clone, Copy)]
pub(super) struct SceneFrame {
    pub is_z_up: bool,
    is_turned: bool,
    /// What is added after the turn.
    pub center: Option<Vector>,
}

impl SceneFrame {
    pub fn of(gltf: &Gltf) -> Self {
        let center = gltf.extensions.relative_to_center.as_ref().map(|extension| extension.center);
        let center = center.filter(|&center| center != [0.0; 3]);
        // `CESIUM_RTC` has its centre in coordinates in which z is up, and Cesium turns the scene before it adds that.
        // OpenDroneMap gives a map offset without a height instead, and its scene is z up already.
        let is_turned = gltf.asset.extras["source_up"] == "z" || center.is_some_and(|center| center[2] != 0.0);
        Self { is_z_up: is_turned || center.is_some(), is_turned, center }
    }

    /// Turns points or directions. No digit changes.
    pub fn turn<T: Copy + std::ops::Neg<Output = T>>(self, vectors: &mut [[T; 3]]) {
        if self.is_turned {
            vectors.iter_mut().for_each(|vector| *vector = [vector[0], -vector[2], vector[1]]);
        }
    }
}

/// `KHR_texture_transform`, as two rows that each multiply `(u, v, 1)`.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct UvTransform(pub [[f64; 3]; 2]);

impl UvTransform {
    pub const IDENTITY: Self = Self([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]);

    pub fn of(json: &TextureTransformJson) -> Self {
        let (sine, cosine) = json.rotation.sin_cos();
        let [along_u, along_v] = json.scale.unwrap_or([1.0; 2]);
        Self([[cosine * along_u, sine * along_v, json.offset[0]], [-sine * along_u, cosine * along_v, json.offset[1]]])
    }

    #[inline(always)]
    pub fn apply(&self, [u, v]: [f64; 2]) -> [f64; 2] {
        self.0.map(|row| row[0] * u + row[1] * v + row[2])
    }

    /// The scale and the offset that do the work of this transform on coordinates that `applied` has transformed
    /// already. `None` if that takes a rotation too.
    pub fn remainder(&self, applied: &Self) -> Option<([f64; 2], [f64; 2])> {
        let [[a, b, u], [c, d, v]] = applied.0;
        let determinant = a * d - b * c;
        let rows = self.0.map(|row| [(row[0] * d - row[1] * c) / determinant, (row[1] * a - row[0] * b) / determinant]);
        let scale = [rows[0][0], rows[1][1]];
        let is_straight = rows[0][1].abs() + rows[1][0].abs() <= 1e-6 * (scale[0].abs() + scale[1].abs());
        let offset = [self.0[0][2] - scale[0] * u, self.0[1][2] - scale[1] * v];
        (is_straight && scale.iter().all(|own| own.is_finite())).then_some((scale, offset))
    }
}
