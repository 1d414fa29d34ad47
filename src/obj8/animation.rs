//! Key tables, and the transforms that they drive.

use crate::ops::vector::{Vector, add, dot, unit};

/// An output at one value of a dataref.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Key<T> {
    /// The dataref's value.
    pub value: f64,
    /// An offset in metres, or an angle in degrees.
    pub output: T,
}

/// How a translation or rotation follows a dataref.
///
/// Keys count in order of value, and the later of two with one value wins. Outputs extrapolate and are never clamped.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Track<T> {
    /// The dataref that drives the track. Without one, its value is taken as 0.
    pub dataref: Option<String>,
    /// The keys, in file order.
    pub keys: Vec<Key<T>>,
    /// The period from `ANIM_keyframe_loop`. The dataref's value is replaced by its remainder after division by this.
    pub period: Option<f64>,
}

/// The range of a dataref in which a show or hide command acts.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Visibility {
    /// The dataref that is tested. Without one, its value is taken as 0.
    pub dataref: Option<String>,
    /// The least and the greatest value, inclusive.
    pub range: [f64; 2],
    /// The period from `ANIM_keyframe_loop`, as for [`Track::period`].
    pub period: Option<f64>,
}

fn wrapped(value: f64, period: Option<f64>) -> f64 {
    period.filter(|&period| period != 0.0).map_or(value, |period| value % period)
}

impl<T: Copy + Default> Track<T> {
    /// A track with these `(value, output)` keys.
    pub fn new(dataref: Option<&str>, keys: impl IntoIterator<Item = (f64, T)>) -> Self {
        let keys = keys.into_iter().map(|(value, output)| Key { value, output }).collect();
        Self { dataref: dataref.map(str::to_owned), keys, period: None }
    }

    pub(super) fn sorted(&self) -> SortedTrack<T> {
        let mut keys = self.keys.clone();
        keys.reverse();
        keys.sort_by(|a, b| (a.value + 0.0).total_cmp(&(b.value + 0.0)));
        keys.dedup_by_key(|key| key.value);
        SortedTrack { keys, period: self.period }
    }
}

impl Track<f64> {
    /// The angle when the dataref has `value`.
    pub fn at(&self, value: f64) -> f64 {
        self.sorted().at(value)
    }
}

impl Track<[f64; 3]> {
    /// The offset when the dataref has `value`.
    pub fn at(&self, value: f64) -> [f64; 3] {
        self.sorted().at(value)
    }
}

/// A track whose keys have distinct, ascending values.
pub(super) struct SortedTrack<T> {
    keys: Vec<Key<T>>,
    pub period: Option<f64>,
}

impl<T: Copy + Default> SortedTrack<T> {
    pub fn values(&self) -> Vec<f64> {
        self.keys.iter().map(|key| key.value).collect()
    }

    /// The two outputs around `value`, and how far it is from the first to the second.
    fn around(&self, value: f64) -> (T, T, f64) {
        if self.keys.len() < 2 {
            let output = self.keys.first().map_or(T::default(), |key| key.output);
            return (output, output, 0.0);
        }
        let value = wrapped(value, self.period);
        let upper = self.keys.partition_point(|key| key.value <= value).clamp(1, self.keys.len() - 1);
        let [a, b] = [self.keys[upper - 1], self.keys[upper]];
        (a.output, b.output, (value - a.value) / (b.value - a.value))
    }
}

impl SortedTrack<f64> {
    pub fn at(&self, value: f64) -> f64 {
        let (a, b, part) = self.around(value);
        a + (b - a) * part
    }
}

impl SortedTrack<[f64; 3]> {
    pub fn at(&self, value: f64) -> [f64; 3] {
        let (a, b, part) = self.around(value);
        [0, 1, 2].map(|axis| a[axis] + (b[axis] - a[axis]) * part)
    }
}

impl Visibility {
    /// Acts while the dataref is within `range`.
    pub fn new(dataref: Option<&str>, range: [f64; 2]) -> Self {
        Self { dataref: dataref.map(str::to_owned), range, period: None }
    }

    /// Whether the command acts when the dataref has `value`.
    pub fn matches(&self, value: f64) -> bool {
        (self.range[0]..=self.range[1]).contains(&wrapped(value, self.period))
    }
}

/// A rotation and a translation. OBJ8 has no scaling.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Matrix {
    rows: [Vector; 3],
    translation: Vector,
}

impl Matrix {
    /// The transform that changes nothing.
    pub const IDENTITY: Self =
        Self { rows: [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]], translation: [0.0; 3] };

    /// Rotates and translates a point.
    #[inline]
    pub fn transform_point(&self, point: [f64; 3]) -> [f64; 3] {
        add(self.transform_direction(point), self.translation)
    }

    /// Rotates a direction, such as a normal.
    #[inline]
    pub fn transform_direction(&self, direction: [f64; 3]) -> [f64; 3] {
        self.rows.map(|row| dot(row, direction))
    }

    /// The columns of the 4 × 4 matrix, as OpenGL and glTF store it.
    pub fn to_columns(&self) -> [[f64; 4]; 4] {
        let column = |index: usize| self.rows.map(|row| row[index]);
        let [x, y, z] = self.translation;
        let [a, b, c] = [0, 1, 2].map(column).map(|[x, y, z]| [x, y, z, 0.0]);
        [a, b, c, [x, y, z, 1.0]]
    }

    /// `self · T`: the new transform acts first.
    pub(super) fn translated(self, offset: Vector) -> Self {
        Self { translation: self.transform_point(offset), ..self }
    }

    /// Adds a rotation by the right-hand rule, which acts first. A zero axis does nothing.
    pub(super) fn rotated(self, axis: Vector, degrees: f64) -> Self {
        let Some([x, y, z]) = unit(axis) else { return self };
        let (sin, cos) = degrees.to_radians().sin_cos();
        let rest = 1.0 - cos;
        let columns = [
            [cos + x * x * rest, y * x * rest + z * sin, z * x * rest - y * sin],
            [x * y * rest - z * sin, cos + y * y * rest, z * y * rest + x * sin],
            [x * z * rest + y * sin, y * z * rest - x * sin, cos + z * z * rest],
        ];
        Self { rows: self.rows.map(|row| columns.map(|column| dot(row, column))), ..self }
    }
}
