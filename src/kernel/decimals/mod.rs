//! Reads decimal numbers, up to three at a time.
//!
//! With vectors there are three ways, each slower and more general than the one before: the stencil of the last line,
//! the masks of [`short`], and the walk of [`any`]. Each arrives at a [`Plan`], from which [`floats`] makes the values.

mod any;
mod floats;
mod plan;
mod rows;
mod short;
mod syntax;

use self::plan::Plan;
pub(crate) use self::rows::{MOST_ROWS, NumberRows};
use self::short::Surroundings;
pub(crate) use self::syntax::GroupSyntax;
use super::isa::Isa;
use super::misses::Misses;
use super::reader::{Reader, next_line};
use super::scalar::{Real, decimal_prefix_with};
use super::simd::{Simd, View, bytes_at};
use super::template::Template;

/// Up to three numbers that stand at the same place in many lines, and what the lines so far have shown of them.
/// They must always be read with the same type and count.
pub(crate) struct NumberGroup {
    syntax: GroupSyntax,
    template: Template<3>,
    plan: Plan,
    /// The bytes that `template` and `plan` cover. Zero if there is no stencil.
    stencil_length: u8,
    misses: Misses,
    /// Those of a line since the last pause, if any had only short numbers.
    surroundings: Option<Surroundings>,
}

impl NumberGroup {
    pub fn new(syntax: GroupSyntax) -> Self {
        let (template, plan) = (Template::ZEROS, Plan::ZEROS);
        Self { syntax, template, plan, stencil_length: 0, misses: Misses::NEW, surroundings: None }
    }

    #[inline(always)]
    pub(super) fn read_with_vectors<S: Simd, F: Real, const COUNT: usize>(
        &mut self,
        simd: S,
        text: &View,
        values: &mut [F; 4],
    ) -> Option<usize> {
        if self.stencil_length > 0 {
            if self.template.fits::<2>(simd, bytes_at(text, 0), self.stencil_length) {
                self.misses.note_hits(1);
                floats::convert(simd, text, &self.plan, values)?;
                return Some(self.stencil_length.into());
            }
        } else if COUNT > 0 && self.misses.spend_pause(1) {
            if let Some(surroundings) = &self.surroundings
                && let Some((plan, length)) = short::locate::<COUNT>(simd, text, surroundings, self.syntax.point)
            {
                floats::convert(simd, text, &plan, values)?;
                return Some(length);
            }
            return simd.with_features(
                #[inline(always)]
                move || {
                    let found = any::locate::<F, COUNT>(simd, text, &self.syntax)?;
                    floats::convert(simd, text, &found.plan, values).map(|()| found.length)
                },
            );
        }
        simd.with_features(
            #[inline(always)]
            move || self.read_and_trace::<S, F, COUNT>(simd, text, values),
        )
    }

    /// Reads numbers of any shape, and prepares the faster ways for the next lines.
    #[inline(always)]
    fn read_and_trace<S: Simd, F: Real, const COUNT: usize>(
        &mut self,
        simd: S,
        text: &View,
        values: &mut [F; 4],
    ) -> Option<usize> {
        let found = any::locate::<F, COUNT>(simd, text, &self.syntax)?;
        if self.stencil_length == 0 || self.surroundings.is_none() {
            self.surroundings = Surroundings::of::<COUNT>(text, &found);
        }
        self.stencil_length = 0;
        if self.misses.pay() && found.length <= Template::<3>::LONGEST {
            (self.stencil_length, self.plan) = (found.length as u8, found.plan);
            self.template.trace(bytes_at(text, 0), self.stencil_length);
            // The plan holds for these exponents only.
            for lane in 0..COUNT {
                for at in found.plan.starts[lane] + found.plan.lengths[lane]..found.ends[lane] {
                    self.template.pin(bytes_at(text, 0), at);
                }
            }
        }
        floats::convert(simd, text, &found.plan, values).map(|()| found.length)
    }

    #[inline(always)]
    pub(super) fn read_without_vectors<F: Real, const COUNT: usize>(
        &self,
        text: &View,
        values: &mut [F; 4],
    ) -> Option<usize> {
        let mut at = self.syntax.after_keyword::<COUNT>(text)?;
        for (lane, slot) in values[..COUNT].iter_mut().enumerate() {
            let start =
                if lane == 0 { self.syntax.after_padding(text, at)? } else { self.syntax.after_gap(text, at)? };
            let (value, length) = decimal_prefix_with::<F>(bytes_at::<64>(text, start), self.syntax.point)?;
            if !value.into().is_finite() {
                return None;
            }
            (*slot, at) = (value, start + length);
        }
        self.syntax.after_end(text, at)
    }
}

impl<I: Isa> Reader<'_, I> {
    /// Reads the group at `at` into the first `COUNT` values, and returns where the next group or line starts.
    #[inline(always)]
    pub fn numbers<F: Real, const COUNT: usize>(
        &self,
        at: usize,
        group: &mut NumberGroup,
        values: &mut [F; 4],
    ) -> Option<usize> {
        let text: &View = self.peek(at)?;
        let length = self.isa.numbers::<F, COUNT>(group, text, values)?;
        if bytes_at(text, length - 1) == b"\n" || !group.syntax.ends_line {
            return Some(at + length);
        }
        finish_line(self.text, at + length - 1, group.syntax.has_comments)
    }
}

/// For a comment or a lone CR after the numbers.
#[cold]
#[inline(never)]
fn finish_line(text: &[u8], at: usize, has_comments: bool) -> Option<usize> {
    next_line(text, at, has_comments)
}
