//! Colours a mesh by the values of one property.

use std::fmt;

use crate::assets::pixels::to_byte;
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::printable::quoted;
use crate::exec::Context;
use crate::exec::storage::bytes::Bytes;
use crate::mesh::properties::{Owner, PropertyArray};
use crate::mesh::schema::{ArrayId, Shape};
use crate::mesh::{DataType, Label, Mesh, NamedArray};

/// Evenly spaced colours of the viridis map, which grows steadily lighter and suits colour-blind eyes.
#[rustfmt::skip]
const VIRIDIS: [[u8; 3]; 9] = [
    [68, 1, 84], [71, 45, 123], [59, 82, 139], [44, 114, 142], [33, 145, 140], [40, 174, 128], [94, 201, 98],
    [173, 220, 48], [253, 231, 37],
];
/// For a value that is not a number.
const GREY: [f32; 3] = [0.5; 3];
/// With no more different whole values than this, they are taken for classes.
const MOST_CLASSES: usize = 16;
/// How many values are looked at to find their range, and one in how many of those may lie beyond each end.
const SAMPLE: usize = 1 << 14;
const TRIMMED: usize = 50;
const LONGEST_NAME: usize = 128;
const AXES: [&str; 3] = ["x", "y", "z"];

/// A name that is stored in place, since a [`Preview`](super::Preview) is `Copy`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct PropertyName {
    bytes: [u8; LONGEST_NAME],
    length: usize,
}

impl PropertyName {
    pub fn new(name: &str) -> Self {
        let bytes = std::array::from_fn(|index| name.as_bytes().get(index).copied().unwrap_or(0));
        Self { bytes, length: name.len() }
    }

    pub fn get(&self) -> Result<&str> {
        let name = self.bytes.get(..self.length).and_then(|bytes| str::from_utf8(bytes).ok());
        name.ok_or_else(|| Error::invalid(format!("the name of a property to colour by is past {LONGEST_NAME} bytes")))
    }
}

impl fmt::Debug for PropertyName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        String::from_utf8_lossy(&self.bytes[..self.length.min(LONGEST_NAME)]).fmt(f)
    }
}

enum Values<'a> {
    Property(NamedArray<'a>),
    /// The positions' coordinates along an axis.
    Axis(&'a Mesh, usize),
}

impl<'a> Values<'a> {
    /// The exact name wins over one in another letter case, and a position's property over a face's.
    fn find(mesh: &'a Mesh, name: &str) -> Result<(Owner, Self)> {
        let exact = mesh.properties.iter().find(|own| *own.name == *name);
        if let Some(own) = exact.or_else(|| mesh.properties.iter().find(|own| own.name.eq_ignore_ascii_case(name))) {
            return Ok((own.owner, Self::Property(own.view())));
        }
        if let Some(axis) = AXES.iter().position(|own| own.eq_ignore_ascii_case(name)) {
            return Ok((Owner::Position, Self::Axis(mesh, axis)));
        }
        let names = AXES.into_iter().chain(mesh.properties.iter().map(|own| &*own.name));
        let mut names: Vec<String> = names.take(101).map(|own| quoted(own.as_bytes()).to_string()).collect();
        if let Some(last) = names.get_mut(100) {
            *last = "and more".into();
        }
        let name = quoted(name.as_bytes());
        Err(Error::invalid(format!("there is no property {name} to colour by; the mesh has {}", names.join(", "))))
    }

    fn at(&self, index: usize) -> f64 {
        match self {
            Self::Property(array) => array.get(index).unwrap_or(f64::NAN),
            Self::Axis(mesh, axis) => mesh.positions().at(index as u32)[*axis],
        }
    }
}

/// How values are spread over the colours.
enum Scale {
    /// Sorted codes, such as a lidar's classes. They are spaced evenly, so that 1 and 2 differ even if there is a 64.
    Classes(Vec<f64>),
    Range([f64; 2]),
}

impl Scale {
    fn of(values: &Values, count: usize) -> Self {
        let finite = |stride: usize| (0..count).step_by(stride).map(|own| values.at(own)).filter(|own| own.is_finite());
        let mut classes = Vec::new();
        let has_classes = matches!(values, Values::Property(_))
            && finite(1).all(|value| {
                if !classes.contains(&value) {
                    classes.push(value);
                }
                value.fract() == 0.0 && classes.len() <= MOST_CLASSES
            });
        if has_classes {
            classes.sort_by(f64::total_cmp);
            return Self::Classes(classes);
        }
        // A few extreme values, such as a glint or a code for no data, must not leave one colour for all the rest.
        let mut sample: Vec<f64> = finite(count / SAMPLE + 1).collect();
        sample.sort_by(f64::total_cmp);
        let trimmed = (sample.len() + TRIMMED / 2) / TRIMMED;
        if let [low, .., high] = sample[trimmed..sample.len() - trimmed]
            && low < high
        {
            return Self::Range([low, high]);
        }
        Self::Range(finite(1).fold([f64::MAX, f64::MIN], |[low, high], value| [low.min(value), high.max(value)]))
    }

    /// In sRGB.
    fn color(&self, value: f64) -> [f32; 3] {
        if !value.is_finite() {
            return GREY;
        }
        let share = match self {
            Self::Classes(classes) => classes.partition_point(|&own| own < value) as f64 / (classes.len() - 1) as f64,
            Self::Range([low, high]) => (value - low) / (high - low),
        };
        // The share is no number if all values are equal.
        let place = if share.is_nan() { 0.5 } else { share.clamp(0.0, 1.0) as f32 } * (VIRIDIS.len() - 1) as f32;
        let first = (place as usize).min(VIRIDIS.len() - 2);
        [0, 1, 2].map(|channel| {
            let [from, to] = [first, first + 1].map(|stop| f32::from(VIRIDIS[stop][channel]) / 255.0);
            from + (to - from) * (place - first as f32)
        })
    }
}

/// The mesh with the property's colours in place of its own, its materials and its properties.
pub(super) fn colored(mesh: &Mesh, name: &str, context: &Context) -> Result<Mesh> {
    let (owner, values) = Values::find(mesh, name)?;
    let count = if owner == Owner::Face { mesh.faces().len() } else { mesh.positions().len() };
    let scale = Scale::of(&values, count);
    let color = |index: usize| scale.color(values.at(index));

    let mut colored = mesh.clone();
    colored.properties.clear();
    colored.arrays[ArrayId::Colors] = Bytes::default();
    colored.arrays[ArrayId::Alphas] = Bytes::default();
    for shape in Shape::ALL {
        colored.arrays[ArrayId::Runs(shape, Label::Material)] = Bytes::default();
    }
    colored.set_materials(Vec::new())?;
    colored.set_implied_material(None);
    match owner {
        Owner::Position => colored.arrays[ArrayId::Colors] = context.collect(count, color)?,
        Owner::Face => {
            for (channel, name) in ["red", "green", "blue"].into_iter().enumerate() {
                let bytes = context.collect(count, |face| to_byte(color(face)[channel]))?;
                colored.properties.push(PropertyArray::new(owner, name, DataType::U8, bytes));
            }
        }
    }
    Ok(colored)
}
