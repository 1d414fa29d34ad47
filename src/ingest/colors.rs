//! Settles vertex colours once the whole file is known: their scale, the gaps, and ZBrush's.

use bytemuck::cast_slice_mut;

use crate::diagnostics::error::Result;
use crate::mesh::ColorScale;
use crate::pipeline::Control;
use crate::storage::column::{Column, Stored};

/// Marks a vertex without a colour until the end: a NaN that no spelling gives.
pub(super) const NO_COLOR: u32 = 0x7FC0_C010;
/// Stands for a packed colour that is malformed.
pub(crate) const NO_PACKED_COLOR: u32 = u32::MAX;

/// What the colours so far say about their scale.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Evidence {
    has_fraction: bool,
    above_one: bool,
    alpha_above_one: bool,
    pub has_gaps: bool,
}

impl Evidence {
    pub fn examine(&mut self, colors: &[f32], alphas: &[f32]) {
        let is_above_one = |value: &f32| *value > 1.0 && value.is_finite();
        // Adding 2^23 rounds to a whole number without a call into the maths library.
        let is_fraction =
            |value: &f32| (value.abs() < 8388608.0) & ((value.abs() + 8388608.0) - 8388608.0 != value.abs());
        self.has_fraction =
            colors.chunks(256).any(|group| group.iter().fold(false, |any, value| any | is_fraction(value)));
        self.above_one = !self.has_fraction && colors.iter().any(is_above_one);
        self.alpha_above_one = alphas.iter().any(is_above_one);
    }

    pub fn include(&mut self, other: Self) {
        self.has_fraction |= other.has_fraction;
        self.above_one |= other.above_one;
        self.alpha_above_one |= other.alpha_above_one;
        self.has_gaps |= other.has_gaps;
    }

    pub fn scale(self) -> ColorScale {
        if self.above_one && !self.has_fraction { ColorScale::Byte } else { ColorScale::Unit }
    }

    /// The scale, if no later colour can change it.
    pub fn certain_scale(self) -> Option<ColorScale> {
        self.has_fraction.then_some(ColorScale::Unit)
    }

    /// `255 0 0 1` and `255 0 0 0.5` are written with an opacity from 0 to 1.
    pub fn alpha_scale(self, scale: ColorScale) -> ColorScale {
        if self.alpha_above_one { scale } else { ColorScale::Unit }
    }
}

/// Brings the written values to the 0–1 scale and fills the gaps: from `zbrush` as far as it goes, else with ones.
pub(super) fn settle(column: &mut Column, scale: ColorScale, zbrush: &Stored, control: &Control) -> Result<()> {
    let divisor = scale.maximum() as f32;
    column.rewrite(control, |offset, bytes| {
        let values: &mut [f32] = cast_slice_mut(bytes);
        let packed = [offset, offset + 4 * values.len()].map(|offset| zbrush.len().min(offset / 3));
        let mut filled = 0;
        zbrush.visit(packed[0]..packed[1], &mut Vec::new(), |packed| {
            for (color, packed) in values.as_chunks_mut::<3>().0.iter_mut().zip(packed.as_chunks::<4>().0) {
                *color = match u32::from_ne_bytes(*packed) {
                    _ if color[0].to_bits() != NO_COLOR => color.map(|value| value / divisor),
                    NO_PACKED_COLOR => [1.0; 3],
                    packed => [16, 8, 0].map(|shift| f32::from((packed >> shift) as u8) / 255.0),
                };
                filled += 3;
            }
        })?;
        for value in &mut values[filled..] {
            *value = if value.to_bits() == NO_COLOR { 1.0 } else { *value / divisor };
        }
        Ok(())
    })
}
