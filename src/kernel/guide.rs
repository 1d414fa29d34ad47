//! Finds the stencil for a stretch of numbers.

use super::numbers::{Form, NumberStencil};
use super::reader::Stencils;
use super::shelf::{Habit, Shelf, slot_of};
use super::simd::{Simd, View, below, equal};
use crate::text::fields::is_blank;

/// What the rows so far have shown of one stretch.
#[derive(Default)]
pub(super) struct Guide {
    pub habit: Habit,
    /// A stencil's label, without the length. Zero until the form has a code.
    label: u32,
    /// The bytes of blanks and line end that last followed the numbers.
    tail: u8,
    /// Whether the stretch has ever needed a third block.
    pub is_long: bool,
    /// A bit for each byte up to the first that can end a number.
    keyword: u64,
    /// One for each number but the last.
    earlier: [u64; 2],
}

impl Guide {
    pub fn new(form: &Form) -> Self {
        Self { earlier: [form.count > 1, form.count > 2].map(u64::from), ..Self::default() }
    }

    /// The stencil that fits `text`, and its length, if it is known and ends within `BLOCKS` blocks.
    #[inline(always)]
    pub fn look_up<'s, const BLOCKS: usize>(
        &mut self,
        simd: impl Simd,
        text: &View,
        mark: Option<u8>,
        shelf: &'s Shelf<NumberStencil>,
    ) -> Option<(&'s NumberStencil, u8)> {
        if self.habit.is_steady
            && let Some(last) = shelf.stencils.get(usize::from(self.habit.last))
            && last.label & !0xFF == self.label
            && last.template.fits::<BLOCKS>(simd, text, last.length() + 1)
        {
            return Some((last, last.length()));
        }
        let gaps = gaps::<BLOCKS>(simd, text, mark);
        let mut ends = gaps & !gaps << 1 & !u128::from(self.keyword);
        ends &= ends.wrapping_sub(self.earlier[0].into());
        ends &= ends.wrapping_sub(self.earlier[1].into());
        let end = if BLOCKS <= 2 { (ends as u64).trailing_zeros() } else { ends.trailing_zeros() };
        let length = end + u32::from(self.tail);
        let (place, stencil) = shelf.proposal(slot::<BLOCKS>(simd, text, gaps, ends, self.label))?;
        if length >= 32 * BLOCKS as u32
            || stencil.label != self.label | length
            || !stencil.template.fits_blocks::<BLOCKS>(simd, text)
        {
            return None;
        }
        self.habit.note(place);
        Some((stencil, length as u8))
    }

    /// Finds or makes the stencil for any text of the form, and returns its place.
    #[cold]
    pub fn search(&mut self, simd: impl Simd, text: &View, form: &Form, stencils: &mut Stencils) -> Option<u16> {
        simd.enter(
            #[inline(always)]
            || self.find_or_learn(simd, text, form, stencils),
        )
    }

    #[inline(always)]
    fn find_or_learn(&mut self, simd: impl Simd, text: &View, form: &Form, stencils: &mut Stencils) -> Option<u16> {
        const LONGEST: usize = 95;
        let Stencils { numbers: shelf, forms, .. } = stencils;
        if self.label == 0 {
            let known = forms.iter().position(|known| known == form);
            self.label = (known.unwrap_or(forms.len()) as u32 + 1) << 8;
            forms.extend(known.is_none().then_some(*form));
        }
        let blanks = |at: usize| text[at..LONGEST].iter().take_while(|&&byte| is_blank(byte)).count();
        let indent = if form.keyword.is_empty() { 0 } else { blanks(0) };
        form.keyword.bytes().zip(&text[indent..]).all(|(wanted, &byte)| byte == wanted).then_some(())?;
        let start = indent + form.keyword.len();
        let gaps = gaps::<3>(simd, text, form.mark);
        let mut ends = gaps & !gaps << 1 & !0 << (start + usize::from(form.count > 0));
        (1..form.count).for_each(|_| ends &= ends.wrapping_sub(1));
        let end = Some(ends.trailing_zeros() as usize).filter(|&end| end <= LONGEST)?;
        let last = end + blanks(end);
        let length = match text[last..] {
            [b'\n', ..] if form.ends_line => last + 1,
            [b'\r', b'\n', ..] if form.ends_line => last + 2,
            _ => end,
        };
        (length <= LONGEST).then_some(())?;
        let label = self.label | length as u32;
        let slot = slot::<3>(simd, text, gaps, ends, self.label);
        let place = match shelf.proposal(slot) {
            Some((place, stencil)) if stencil.label == label && stencil.template.fits_blocks::<3>(simd, text) => place,
            _ => shelf.add(slot, NumberStencil::learn(text, form, label, [start as u8, end as u8])?)?,
        };
        self.tail = (length - end) as u8;
        self.is_long |= length >= 64;
        self.keyword = !u64::MAX.unbounded_shl(start as u32 + u32::from(form.count > 0));
        self.habit.note(place);
        Some(place)
    }
}

/// A bit for each byte that ends a number.
#[inline(always)]
fn gaps<const BLOCKS: usize>(simd: impl Simd, text: &View, mark: Option<u8>) -> u128 {
    let blanks = below::<BLOCKS>(simd, text, b' ' + 1);
    if let Some(mark) = mark { blanks | equal::<BLOCKS>(simd, text, mark) } else { blanks }
}

#[inline(always)]
fn slot<const BLOCKS: usize>(simd: impl Simd, text: &View, gaps: u128, ends: u128, label: u32) -> usize {
    let marks = below::<BLOCKS>(simd, text, b'0');
    // The gaps tell a sign from padding.
    let salt = ((gaps & (ends ^ ends.wrapping_sub(1))) as u64).rotate_left(29) ^ u64::from(label);
    slot_of(if BLOCKS <= 2 { marks | !0 << 64 } else { marks }, ends, salt)
}
