//! The steps that a caller asks for, and what they report.

use std::str::FromStr;

use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::printable::quoted;
use crate::mesh::Bounds;
use crate::text::choice::choices;

/// The axis that points up. It parses from `y` or `z`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Up {
    /// As in glTF and OBJ8.
    #[default]
    Y,
    /// As in most surveys and CAD.
    Z,
}

choices!(Up { Y = "y", Z = "z" });

/// The most triangles, or points of a cloud, that simplifying may leave. It parses from `500000` or `1%`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Target {
    /// An absolute number.
    Count(u64),
    /// A percentage of the number in the input. It must be above 0 and at most 100.
    Percent(f64),
}

impl Target {
    #[cfg(feature = "simplify")]
    pub(super) fn of(self, count: u64) -> u64 {
        match self {
            Self::Count(most) => most,
            Self::Percent(percent) => ((count as f64 * percent / 100.0) as u64).max(1),
        }
    }

    fn checked(self) -> Result<Self> {
        match self {
            Self::Count(1..) => Ok(self),
            Self::Percent(percent) if percent > 0.0 && percent <= 100.0 => Ok(self),
            Self::Count(_) => Err(invalid("a target of 0 would leave nothing".into(), &["simplify"])),
            Self::Percent(percent) => {
                Err(invalid(format!("the target must be above 0% and at most 100%, not {percent}%"), &["simplify"]))
            }
        }
    }
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let target = match text.strip_suffix('%') {
            Some(percent) => percent.parse().ok().map(Self::Percent),
            None => text.parse().ok().map(Self::Count),
        };
        let unreadable = || {
            Error::invalid(format!("{} is not a count such as 500000 or a share such as 1%", quoted(text.as_bytes())))
        };
        target.ok_or_else(unreadable)?.checked()
    }
}

/// The size and the connectivity of a mesh's faces. Equal positions count as one, even if their other attributes
/// differ.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Measures {
    /// The area of the faces whose positions are finite.
    pub area: f64,
    /// The volume that the faces enclose, negative if they face inward. There is none if the surface is open, or if
    /// neighbouring faces are wound against each other. With a [base](crate::Options::base), it is the volume above
    /// that level, which an open surface has too.
    pub volume: Option<f64>,
    /// The up axis and the height of the level that the volume lies above, if one was given.
    pub base: Option<(Up, f64)>,
    /// The number of connected components, where faces that share a position are connected.
    pub components: u64,
    /// The number of edges that have one face.
    pub boundary_edges: u64,
    /// The number of edges that have more than two faces.
    pub non_manifold_edges: u64,
    /// Whether there are edges, and each has two faces.
    pub watertight: bool,
}

/// The level above which a volume is measured.
#[derive(Clone, Copy)]
pub(crate) struct BaseLevel {
    pub height: f64,
    /// The up axis. With `None` it is guessed from the mesh's shape.
    pub up: Option<Up>,
}

/// What simplifying did.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Simplification {
    /// The number of triangles, or of points in a cloud, before simplifying.
    pub before: u64,
    /// The number that are left.
    pub after: u64,
    /// An estimate of how far the surface has moved, in the input's units. Changes of colour, normal and texture count
    /// as distance too. For a cloud, it is the side of the smallest octree cells of which every occupied one still has
    /// a point.
    pub error: f64,
    /// Whether it thinned a point cloud.
    pub is_point_cloud: bool,
}

#[cfg(feature = "web")]
impl Simplification {
    /// What two steps did, one after the other.
    pub(crate) fn in_turn(first: Option<Self>, second: Option<Self>) -> Option<Self> {
        let Some((first, second)) = first.zip(second) else { return first.or(second) };
        Some(Self { before: first.before, error: first.error.hypot(second.error), ..second })
    }
}

/// The results of measuring and simplifying that a summary reports.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Findings {
    pub measures: Option<Measures>,
    pub simplification: Option<Simplification>,
}

/// The steps that change a mesh between reading and writing.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ReshapeSettings {
    pub crop: Option<Bounds>,
    pub weld: bool,
    pub target: Option<Target>,
    pub max_error: Option<f64>,
    pub keeps_atlases: bool,
    pub scale: Option<f64>,
    pub up: Option<Up>,
    pub to_up: Option<Up>,
    pub base: Option<f64>,
}

fn invalid(message: String, options: &'static [&'static str]) -> Error {
    Error::invalid(message).suggesting(options)
}

impl ReshapeSettings {
    pub fn check(&self) -> Result<()> {
        self.target.map(Target::checked).transpose()?;
        let is_empty_along = |&axis: &usize| self.crop.is_some_and(|[low, high]| !low[axis].lt(&high[axis]));
        if let Some(axis) = (0..3).find(is_empty_along) {
            let message = format!("the crop is empty: its lower {} is not below its upper", ["x", "y", "z"][axis]);
            Err(invalid(message, &["crop"]))
        } else if let Some(scale) = self.scale.filter(|scale| !scale.is_finite() || *scale <= 0.0) {
            Err(invalid(format!("the scale must be a positive number, not {scale}"), &["scale"]))
        } else if let Some(error) = self.max_error.filter(|error| !error.is_finite() || *error < 0.0) {
            Err(invalid(format!("the largest error must be zero or a positive number, not {error}"), &["max_error"]))
        } else if let Some(base) = self.base.filter(|base| !base.is_finite()) {
            Err(invalid(format!("the base must be a finite height, not {base}"), &["base"]))
        } else {
            Ok(())
        }
    }

    /// The level to measure a volume above. Measuring follows reshaping, so it uses the up axis that reshaping leaves.
    pub fn base(&self) -> Option<BaseLevel> {
        Some(BaseLevel { height: self.base?, up: self.to_up.or(self.up) })
    }

    pub fn simplifies(&self) -> bool {
        self.target.is_some() || self.max_error.is_some()
    }

    /// The new up axis, if it changes. `demanded` is the up axis that the output format requires, if any.
    pub fn turn_to(&self, demanded: Option<Up>) -> Option<Up> {
        self.to_up.or(demanded).filter(|&to| to != self.up.unwrap_or_default())
    }

    /// Whether any step needs a large share of the memory budget.
    pub fn has_large_step(&self) -> bool {
        self.crop.is_some() || self.weld || self.simplifies()
    }
}
