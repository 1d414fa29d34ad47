//! The colours of Gaussian splats.

use crate::mesh::{Mesh, NamedArray};

/// The spherical harmonic of degree 0, which is 1 ÷ (2√π).
const HARMONIC: f64 = 0.282_094_791_773_878_14;

/// The properties `f_dc_0` to `f_dc_2`: the part of a splat's colour that is the same from every side.
pub(crate) struct SplatColors<'a>([NamedArray<'a>; 3]);

impl<'a> SplatColors<'a> {
    /// Returns `None` if the mesh lacks these properties, or if its positions have ordinary colours.
    pub fn of(mesh: &'a Mesh) -> Option<Self> {
        let find = |name: &str| mesh.position_properties().find(|own| own.name.eq_ignore_ascii_case(name));
        if !mesh.colors().is_empty() {
            return None;
        }
        Some(Self([find("f_dc_0")?, find("f_dc_1")?, find("f_dc_2")?]))
    }

    /// A splat's colour. It is in sRGB, like the photographs that the splats were fitted to. Fitting leaves values
    /// beyond black and white, which are clamped as splat viewers do.
    pub fn at(&self, position: usize) -> [f32; 3] {
        self.0.map(|array| {
            let coefficient = array.get(position).filter(|own| !own.is_nan()).unwrap_or(0.0);
            (0.5 + HARMONIC * coefficient).clamp(0.0, 1.0) as f32
        })
    }
}
