//! Finishes the colours once the whole file is known: chooses their scale (0–1, 0–255 or 0–65535), fills in missing
//! ones, and applies those of ZBrush's `#MRGB` comments.

use std::ops::Range;

use bytemuck::cast_slice_mut;

use crate::diagnostics::error::Result;
use crate::exec::Context;
use crate::exec::storage::column::{Column, Stored};
use crate::mesh::ColorScale;

/// Marks a vertex without a colour until the end. It is a NaN that no text parses to.
pub(super) const NO_COLOR: u32 = 0x7FC0_C010;
/// Stands for a packed colour that is malformed.
pub(crate) const NO_PACKED_COLOR: u32 = u32::MAX;

/// Colours that have fractions and stay below this are taken to be on the 0–1 scale, with values brighter than white.
const BRIGHTEST_UNIT: f32 = 16.0;

/// What some colours, or some opacities, say about their scale.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ColorStats {
    /// The greatest finite value, or 0 if that is greater.
    greatest: f32,
    /// Whether the first colour that has a fraction stays within 1. If so, the scale is 1, and a stream can tell at once.
    starts_as_unit: Option<bool>,
}

impl ColorStats {
    /// `values` holds colours of `width` channels.
    pub fn of(values: &[f32], width: usize) -> Self {
        // Adding 2^23 rounds to a whole number without a call into the maths library.
        let is_fraction =
            |value: f32| (value.abs() < 8388608.0) & ((value.abs() + 8388608.0) - 8388608.0 != value.abs());
        let has_fraction = |values: &&[f32]| values.iter().fold(false, |any, &value| any | is_fraction(value));
        let first =
            values.chunks(64 * width).find(has_fraction).and_then(|group| group.chunks(width).find(has_fraction));
        // Positive floats have the order of their bits, and the greatest of integers is found with vectors.
        let finite_bits = |value: &f32| if *value < f32::INFINITY { value.to_bits() as i32 } else { 0 };
        Self {
            greatest: f32::from_bits(values.iter().map(finite_bits).fold(0, i32::max) as u32),
            starts_as_unit: first.map(|color| !color.iter().any(|&value| value > 1.0)),
        }
    }

    /// Those of whole numbers.
    pub fn up_to(greatest: u16) -> Self {
        Self { greatest: greatest.into(), starts_as_unit: None }
    }

    pub fn include(&mut self, later: Self) {
        self.greatest = self.greatest.max(later.greatest);
        self.starts_as_unit = self.starts_as_unit.or(later.starts_as_unit);
    }

    pub fn whole_scale(self) -> ColorScale {
        if self.greatest > 255.0 { ColorScale::Short } else { ColorScale::Byte }
    }

    /// `limit` is the greatest value of the colours' type, if that has 8 or 16 bits.
    pub fn scale(self, limit: Option<u16>) -> ColorScale {
        match (limit, self.starts_as_unit) {
            (Some(255), _) => ColorScale::Byte,
            (Some(_), _) => self.whole_scale(),
            (None, None) if self.greatest > 1.0 => self.whole_scale(),
            // Interpolating between bytes can overshoot a little.
            (None, Some(false)) if (BRIGHTEST_UNIT..256.0).contains(&self.greatest) => ColorScale::Byte,
            (None, Some(false)) if self.greatest >= 256.0 => ColorScale::Short,
            (None, _) => ColorScale::Unit,
        }
    }

    /// The scale, if no later colour can change it.
    pub fn certain_scale(self, limit: Option<u16>) -> Option<ColorScale> {
        let is_certain = match limit {
            Some(limit) => limit == 255 || self.greatest > 255.0,
            None => self.starts_as_unit == Some(true),
        };
        is_certain.then(|| self.scale(limit))
    }

    /// The scale of opacities that go with colours of the scale `of_colors`. The two can differ: in `255 0 0 0.5` the
    /// opacity is from 0 to 1.
    pub fn alpha_scale(self, limit: Option<u16>, of_colors: ColorScale) -> ColorScale {
        match limit {
            Some(255) => ColorScale::Byte,
            _ if self.greatest <= 1.0 => ColorScale::Unit,
            _ if of_colors == ColorScale::Unit => self.scale(limit),
            _ => self.whole_scale(),
        }
    }

    /// Whether no value is above 0. Such opacities come from a writer that never set them.
    pub fn are_zero(self) -> bool {
        self.greatest == 0.0
    }
}

/// What the colours so far say about their scale.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ColorEvidence {
    pub colors: ColorStats,
    pub alphas: ColorStats,
    pub face_colors: ColorStats,
    pub face_alphas: ColorStats,
    /// Whether a vertex lacks a colour or an opacity that another has.
    pub has_gaps: bool,
}

impl ColorEvidence {
    pub fn include(&mut self, later: Self) {
        self.colors.include(later.colors);
        self.alphas.include(later.alphas);
        self.face_colors.include(later.face_colors);
        self.face_alphas.include(later.face_alphas);
        self.has_gaps |= later.has_gaps;
    }

    /// Brings the red, green, blue and alpha of faces to the 0–1 scale. A face without a colour becomes white.
    pub fn settle_faces(self, channels: &mut [Column], context: &Context) -> Result<()> {
        let scale = self.face_colors.scale(None);
        let scales = [(self.face_colors, scale), (self.face_alphas, self.face_alphas.alpha_scale(None, scale))];
        for (channel, column) in channels.iter_mut().enumerate() {
            let (stats, scale) = scales[channel / 3];
            let is_unset = channel == 3 && stats.are_zero();
            // OFF lets some faces have bytes, while others have fractions.
            let has_bytes_too = scale == ColorScale::Unit && stats.greatest >= BRIGHTEST_UNIT;
            column.rewrite(context, |_, bytes| {
                for value in cast_slice_mut::<u8, f32>(bytes) {
                    if is_unset || value.to_bits() == NO_COLOR {
                        *value = 1.0;
                    } else if has_bytes_too && *value > 1.0 {
                        *value /= 255.0;
                    } else {
                        *value /= scale.maximum() as f32;
                    }
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}

/// Brings the values to the 0–1 scale. A missing value is taken from `zbrush` if that has one, and is otherwise 1.
pub(super) fn settle(column: &mut Column, scale: ColorScale, zbrush: &Stored, context: &Context) -> Result<()> {
    let divisor = scale.maximum() as f32;
    column.rewrite(context, |offset, bytes| {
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

/// Mends the colours of the `positions` that were divided by 255, in a file that turned out to use all 16 bits.
pub(super) fn rescale_to_16_bits(column: &mut Column, positions: &[Range<u64>], context: &Context) -> Result<()> {
    if positions.is_empty() {
        return Ok(());
    }
    column.rewrite(context, |offset, bytes| {
        let colors: &mut [[f32; 3]] = cast_slice_mut(bytes);
        let block = offset as u64 / 12..(offset as u64 / 12 + colors.len() as u64);
        let first = positions.partition_point(|range| range.end <= block.start);
        for range in positions[first..].iter().take_while(|range| range.start < block.end) {
            let [start, end] =
                [range.start, range.end].map(|at| (at.clamp(block.start, block.end) - block.start) as usize);
            for value in colors[start..end].as_flattened_mut() {
                *value = f32::from((*value * 255.0 + 0.5) as u8) / 65535.0;
            }
        }
        Ok(())
    })
}
