//! The colours that some scans give their faces.

use crate::assets::pixels::to_byte;
use crate::mesh::{DataType, Mesh, NamedArray};

/// Colours with fractional values are taken to range up to 255 if any value reaches this.
const LEAST_BYTE: f64 = 10.0;

/// The face properties `red`, `green` and `blue`, and perhaps `alpha`.
pub(crate) struct FaceColors<'a> {
    /// Each channel's array, and the value that means full brightness.
    channels: [Option<(NamedArray<'a>, f64)>; 4],
}

impl<'a> FaceColors<'a> {
    pub const NAMES: [&'static str; 4] = ["red", "green", "blue", "alpha"];

    /// Returns `None` if the faces have no colours, or if all have the same colour and the vertices have colours to
    /// show instead.
    pub fn of(mesh: &'a Mesh) -> Option<Self> {
        let mut arrays = Self::NAMES.map(|name| mesh.face_properties().find(|own| own.name.eq_ignore_ascii_case(name)));
        if arrays[..3].iter().any(Option::is_none) {
            return None;
        }
        let faces = 0..mesh.faces().len();
        let greatest = |own: &[Option<NamedArray>]| {
            let values = own.iter().flatten().flat_map(|array| faces.clone().filter_map(|face| array.get(face)));
            values.filter(|value| value.is_finite()).fold((0.0, true), |(greatest, are_whole), value: f64| {
                (value.max(greatest), are_whole && value.fract() == 0.0)
            })
        };
        // The range is judged from the values, since programs store bytes in larger types. A fraction a little above 1
        // is just an overbright colour.
        let full = |own: &[Option<NamedArray>]| match own[0].map(|array| array.data_type) {
            Some(DataType::U8 | DataType::I8) => 255.0,
            _ => match greatest(own) {
                (256.0.., _) => 65535.0,
                (2.0.., true) | (LEAST_BYTE.., false) => 255.0,
                _ => 1.0,
            },
        };
        // An alpha that is 0 everywhere was never filled in.
        arrays[3].take_if(|alphas| faces.clone().all(|face| alphas.get(face) == Some(0.0)));
        let scales = [full(&arrays[..3]), full(&arrays[3..])];
        let colors = Self { channels: [0, 1, 2, 3].map(|channel| Some((arrays[channel]?, scales[channel / 3]))) };
        let is_placeholder = !mesh.colors().is_empty() && faces.clone().all(|face| colors.at(face) == colors.at(0));
        if is_placeholder { None } else { Some(colors) }
    }

    /// A face's colour in sRGB, with its opacity.
    pub fn at(&self, face: usize) -> [u8; 4] {
        let value = |(array, full): (NamedArray, f64)| Some(to_byte((array.get(face)? / full) as f32));
        self.channels.map(|channel| channel.and_then(value).unwrap_or(255))
    }
}
