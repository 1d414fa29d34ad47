//! The stencil of a group of numbers, and the cache that finds one by its shape.
//!
//! ```text
//! text         v -1.25 30.5 7↵
//! gaps         .1.....1....1.1   blanks, control bytes and the separator
//! punctuation  .11.1..1..1.1.1   any byte below `0`
//! ```
//!
//! The third gap after the keyword ends the group, and a hash of both masks up to there selects a slot. The slot only
//! proposes a stencil. Its template decides, so what a thread has read before cannot change a result.

use super::any::Located;
use super::plan::{ConversionPlan, MANTISSA_BYTES};
use super::syntax::GroupSyntax;
use crate::read::kernel::simd::{Simd, TextView, bytes_at};
use crate::read::kernel::template::Template;

const SLOTS: usize = 8192;
/// The cache never holds more stencils than this. If it is over half full when a chunk starts, it is emptied.
const MOST_STENCILS: usize = 4096;

/// A template, and the [`ConversionPlan`] for every group that fits it.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct NumberStencil {
    template: Template<3>,
    /// The shuffles of the first, third and second number. In that order, AVX2 loads the first two as one vector.
    shuffles: [[u8; MANTISSA_BYTES]; 3],
    has_tails: [f32; 4],
    divisors: [f64; 4],
    /// The [`StencilKey::label`] of the groups that it is for, plus its length.
    label: u32,
    starts: [u32; 3],
    lengths: [u8; 3],
    decimals: [i8; 3],
    is_exact: bool,
}

impl NumberStencil {
    #[inline(always)]
    pub fn length(&self) -> usize {
        usize::from(self.label as u8)
    }

    /// Whether `text` has the stencil's shape. The stencil must end within `BLOCKS` blocks.
    #[inline(always)]
    pub fn fits<const BLOCKS: usize>(&self, simd: impl Simd, text: &TextView) -> bool {
        self.template.fits::<BLOCKS>(simd, bytes_at(text, 0))
    }

    #[inline(always)]
    pub fn plan(&self) -> ConversionPlan<'_> {
        let Self { shuffles, starts, lengths, decimals, .. } = self;
        ConversionPlan {
            divisors: self.divisors,
            has_tails: self.has_tails,
            shuffles: [&shuffles[0], &shuffles[2], &shuffles[1]],
            starts: [starts[0] as usize, starts[1] as usize, starts[2] as usize],
            is_exact: self.is_exact,
            lengths: [lengths[0].into(), lengths[1].into(), lengths[2].into()],
            decimals: [decimals[0].into(), decimals[1].into(), decimals[2].into()],
        }
    }
}

/// How a group is written, apart from the shapes of its numbers. Each kind has its own label in the cache.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct GroupKind {
    pub syntax: GroupSyntax,
    pub count: u8,
    pub is_f64: bool,
    /// Whether the group may be longer than two blocks.
    pub is_long: bool,
    /// Whether the line goes on after the last number, with a comment or a lone CR.
    pub has_rest: bool,
    /// Whether every number has an exponent. Its sign and last digit are then hashed too.
    pub has_exponents: bool,
}

/// What is needed to hash a group's shape and look up its stencil. It is taken from the last stencil that was made for
/// the group.
pub(super) struct StencilKey {
    pub kind: GroupKind,
    /// A multiple of 256 that identifies the kind. It starts as 256, which no stencil has.
    label: u32,
    /// How many bytes of the group follow its last number.
    trailing: u32,
    /// A bit for each byte up to the blank after the keyword.
    keyword: u64,
    /// Whether the group has a second and a third number, as 1 or 0.
    earlier: [u64; 2],
    /// Whether the kind has a delimiter or exponents. The usual kind has neither, and so needs only this one test.
    needs_more_than_blanks: bool,
}

impl StencilKey {
    pub fn new(kind: GroupKind) -> Self {
        let earlier = [1, 2].map(|count| u64::from(kind.count > count));
        Self { kind, label: 256, trailing: 0, keyword: 0, earlier, needs_more_than_blanks: false }
    }

    /// For each number, a mask whose lowest bit is its end. The last is repeated for numbers that the group lacks.
    #[inline(always)]
    fn ends(&self, gaps: u128) -> [u128; 3] {
        let first = gaps & !gaps << 1 & !u128::from(self.keyword);
        let second = first & first.wrapping_sub(self.earlier[0].into());
        [first, second, second & second.wrapping_sub(self.earlier[1].into())]
    }

    /// The slot and the length of the group that `text` starts with, if it ends within `BLOCKS` blocks.
    #[inline(always)]
    fn measure<const BLOCKS: usize>(&self, simd: impl Simd, text: &TextView) -> (usize, u32) {
        let (mut gaps, mut punctuation, mut salt) = (0, 0, u64::from(self.label));
        for block in 0..BLOCKS {
            gaps |= u128::from(simd.below(bytes_at(text, 32 * block), b' ' + 1)) << (32 * block);
            punctuation |= u128::from(simd.below(bytes_at(text, 32 * block), b'0')) << (32 * block);
        }
        if self.needs_more_than_blanks {
            if let Some(delimiter) = self.kind.syntax.delimiter {
                for block in 0..BLOCKS {
                    gaps |= u128::from(simd.equal(bytes_at(text, 32 * block), delimiter)) << (32 * block);
                }
            }
            if self.kind.has_exponents {
                for ends in self.ends(gaps) {
                    let [sign, _, digit] = *bytes_at(text, (ends.trailing_zeros() as usize).saturating_sub(3));
                    salt = salt << 8 | u64::from(sign << 4 ^ digit);
                }
                salt = salt.wrapping_mul(0xD6E8_FEB8_6659_FD93);
            }
        }
        let ends = self.ends(gaps)[2];
        let group = ends ^ ends.wrapping_sub(1);
        let early = (punctuation & group) as u64 ^ ((gaps & group) as u64).rotate_left(29) ^ salt;
        let late = if BLOCKS == 2 { 0 } else { ((punctuation & group) >> 64) as u64 };
        let hash = early.wrapping_mul(0x9E37_79B9_7F4A_7C15) ^ late.wrapping_mul(0xD6E8_FEB8_6659_FD93);
        let end = if BLOCKS == 2 { (ends as u64).trailing_zeros() } else { ends.trailing_zeros() };
        ((hash >> (64 - SLOTS.ilog2())) as usize, end + self.trailing)
    }
}

/// The stencils that a thread has made. Each keeps its place until [`Self::evict_if_crowded`].
pub(crate) struct StencilCache {
    /// For each hash, an index into `stencils`.
    slots: Box<[u16; SLOTS]>,
    stencils: Vec<NumberStencil>,
    /// The kinds seen so far. The one at index `i` has the label `256 * (i + 2)`.
    kinds: Vec<GroupKind>,
}

/// A read-only view of the cache. It is passed by value, so that it stays in registers.
#[derive(Clone, Copy)]
pub(super) struct StencilTable<'a> {
    slots: &'a [u16; SLOTS],
    stencils: &'a [NumberStencil],
}

impl<'a> StencilTable<'a> {
    #[inline(always)]
    pub fn stencil(self, place: u16) -> Option<&'a NumberStencil> {
        self.stencils.get(usize::from(place))
    }

    /// The place, the stencil and the length for the group that `text` starts with. The length is known before the
    /// stencil has been loaded, which lets the CPU start on the next group. A long kind needs three `BLOCKS`.
    #[inline(always)]
    pub fn find<const BLOCKS: usize>(
        self,
        simd: impl Simd,
        text: &TextView,
        key: &StencilKey,
    ) -> Option<(u16, &'a NumberStencil, usize)> {
        let (slot, length) = key.measure::<BLOCKS>(simd, text);
        let stencil = self.stencil(self.slots[slot])?;
        if stencil.label == key.label + length && stencil.fits::<BLOCKS>(simd, text) {
            return Some((self.slots[slot], stencil, usize::from(length as u8)));
        }
        None
    }
}

impl StencilCache {
    pub fn new() -> Self {
        Self { slots: bytemuck::zeroed_box(), stencils: Vec::new(), kinds: Vec::new() }
    }

    /// Empties the cache if it is over half full. Groups remember indices into it, so call this only between chunks.
    pub fn evict_if_crowded(&mut self) {
        if self.stencils.len() > MOST_STENCILS / 2 {
            self.stencils.clear();
        }
    }

    #[inline(always)]
    pub(super) fn table(&self) -> StencilTable<'_> {
        StencilTable { slots: &self.slots, stencils: &self.stencils }
    }

    /// Makes the stencil of a group that was `found`, unless it is too long or there is no room. Returns its place.
    #[inline(always)]
    pub(super) fn add(
        &mut self,
        simd: impl Simd,
        text: &TextView,
        found: &Located,
        key: &mut StencilKey,
    ) -> Option<u16> {
        let Located { plan, ends, length, after_keyword } = *found;
        if length >= Template::<3>::LONGEST || after_keyword >= 64 {
            return None;
        }
        let ends = &ends[..key.kind.count.into()];
        let exponents = || ends.iter().enumerate().map(|(lane, &end)| plan.starts[lane] + plan.lengths[lane]..end);
        let kind = GroupKind {
            is_long: key.kind.is_long || length >= 64,
            has_rest: key.kind.syntax.ends_line && text[length - 1] != b'\n',
            has_exponents: !ends.is_empty() && exponents().all(|exponent| exponent.len() >= 4),
            ..key.kind
        };
        if key.label == 256 || kind != key.kind {
            (key.kind, key.label) = (kind, self.label_of(kind));
            key.needs_more_than_blanks = kind.syntax.delimiter.is_some() || kind.has_exponents;
        }
        key.keyword = (1 << after_keyword) - 1;
        key.trailing = (length - ends.last().unwrap_or(&after_keyword)) as u32;
        // With the key as it is now, the stencil may be there after all.
        if let Some((place, ..)) = self.table().find::<3>(simd, text, key) {
            return Some(place);
        }
        if self.stencils.len() == MOST_STENCILS {
            return None;
        }
        let mut stencil = NumberStencil {
            template: Template::trace(bytes_at(text, 0), length as u8),
            shuffles: [*plan.shuffles[0], *plan.shuffles[2], *plan.shuffles[1]],
            has_tails: plan.has_tails,
            divisors: plan.divisors,
            label: key.label + length as u32,
            starts: plan.starts.map(|start| start as u32),
            lengths: plan.lengths.map(|length| length as u8),
            decimals: plan.decimals.map(|decimals| decimals as i8),
            is_exact: plan.is_exact,
        };
        // The plan holds for these exponents only.
        exponents().flatten().for_each(|at| stencil.template.pin(bytes_at(text, 0), at));
        let place = self.stencils.len() as u16;
        self.slots[key.measure::<3>(simd, text).0] = place;
        self.stencils.push(stencil);
        Some(place)
    }

    fn label_of(&mut self, kind: GroupKind) -> u32 {
        let place = self.kinds.iter().position(|known| *known == kind).unwrap_or(self.kinds.len());
        if place == self.kinds.len() {
            self.kinds.push(kind);
        }
        256 * (place as u32 + 2)
    }
}
