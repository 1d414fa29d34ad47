//! The stencil of a whole line of indices.
//!
//! ```text
//! traced from   f 120000345/7 98/8 99/9↵
//! template      f 1########/# ##/# ##/#↵   `#` is any digit
//! ends          ...........a.b..a.b..a.b   of the lists a and b
//! ```
//!
//! Only the last eight digits of an index are converted. Any before them are part of the shape, and are added as a
//! base, which is 100,000,000 for the first index here.

use super::walk::read_head;
use super::{CORNERS_IN_RUN, IndexRun, IndexSyntax, MARGIN, convert, view_before};
use crate::read::kernel::simd::{Simd, TextView, bytes_at, digits_of_64, lanes, take_lowest};
use crate::read::kernel::template::Template;

/// Locates three vectors of four indices. Each vector holds one list of up to four corners. If there is only one list,
/// the three together hold up to twelve corners.
pub(super) struct IndexStencil {
    template: Template<4>,
    bases: [[u32; 4]; 3],
    ends: [[u8; 4]; 3],
    /// The length of the line, with its line end. Zero if there is no stencil.
    length: u8,
    corners: u8,
}

impl IndexStencil {
    pub const NONE: Self =
        Self { template: Template::ZEROS, bases: [[0; 4]; 3], ends: [[0; 4]; 3], length: 0, corners: 0 };

    #[inline(always)]
    pub fn clear(&mut self) {
        self.length = 0;
    }

    /// Adds the lines that fit to the run, until it has `most`. Returns how many.
    #[inline(always)]
    pub fn read_lines<const LISTS: usize>(
        &self,
        simd: impl Simd,
        text: &[u8],
        run: &mut IndexRun,
        most: usize,
    ) -> usize {
        let is_short = usize::from(self.length) <= 32 * LISTS;
        match self.corners {
            _ if self.length == 0 => 0,
            3 if is_short => self.read_alike::<LISTS, LISTS, 3>(simd, text, run, most),
            5.. if LISTS == 1 => self.read_alike::<3, 4, 0>(simd, text, run, most),
            _ => self.read_alike::<LISTS, 4, 4>(simd, text, run, most),
        }
    }

    /// Reads the lines that fit, converting `VECTORS` vectors of each. A vector holds `LANES` indices of one list. If
    /// `LANES` is 0, all the vectors belong to the first list.
    #[inline(always)]
    fn read_alike<const VECTORS: usize, const BLOCKS: usize, const LANES: usize>(
        &self,
        simd: impl Simd,
        text: &[u8],
        run: &mut IndexRun,
        most: usize,
    ) -> usize {
        let (length, count) = (usize::from(self.length), if LANES == 3 { 3 } else { usize::from(self.corners) });
        let Some(mut rest) = text.get(run.at.wrapping_sub(MARGIN)..) else { return 0 };
        let (mut lines, mut corners) = (run.lines, run.corners);
        while lines < most.min(CORNERS_IN_RUN)
            && corners < CORNERS_IN_RUN
            && let Some(view) = rest.first_chunk()
        {
            if !self.template.fits::<BLOCKS>(simd, bytes_at(view, MARGIN)) {
                let Some(next) = run.pass_label(simd, text, text.len() - rest.len() + MARGIN, lines) else { break };
                rest = &text[next - MARGIN..];
                continue;
            }
            simd.prefetch_after(view);
            for vector in 0..VECTORS {
                let (list, first) = if LANES == 0 { (0, corners + 4 * vector) } else { (vector, corners) };
                run.lists[list][first..first + 4].copy_from_slice(&self.indices::<LANES>(simd, view, vector));
            }
            run.sizes[lines] = count as u8;
            (rest, lines, corners) = (&rest[length..], lines + 1, corners + count);
        }
        let added = lines - run.lines;
        (run.at, run.lines, run.corners) = (text.len() - rest.len() + MARGIN, lines, corners);
        added
    }

    #[inline(always)]
    fn indices<const LANES: usize>(&self, simd: impl Simd, view: &TextView, vector: usize) -> [u32; 4] {
        let ends = lanes(|lane| self.ends[vector][if LANES == 3 { lane.min(2) } else { lane }].into());
        let last_digits = convert(simd, view, ends);
        lanes(|lane| last_digits[lane].wrapping_add(self.bases[vector][lane]))
    }

    /// Becomes the stencil of the run's last line, unless that is too long. The line starts at `at`, and its indices
    /// at the corner `first`.
    #[inline(always)]
    pub fn trace<const LISTS: usize>(
        &mut self,
        simd: impl Simd,
        syntax: &IndexSyntax,
        text: &[u8],
        run: &IndexRun,
        (at, first): (usize, usize),
    ) {
        let (Some(view), Some((first_corner, _))) = (view_before(text, at), read_head(syntax, text, at)) else {
            return;
        };
        let (line, length, corners) = (bytes_at(view, MARGIN), run.at - at, run.corners - first);
        if corners > if LISTS == 1 { 12 } else { 4 } || length > Template::<4>::LONGEST || line[length - 1] != b'\n' {
            return;
        }
        (self.length, self.corners) = (length as u8, corners as u8);
        self.template = Template::trace(line, self.length);
        let halves = [digits_of_64(simd, view, MARGIN), digits_of_64(simd, view, MARGIN + 64)];
        let digits = (u128::from(halves[1]) << 64 | u128::from(halves[0])) & u128::MAX >> (128 - length);
        let of_indices = digits & u128::MAX << (first_corner - at);

        let ends = of_indices << 1 & !of_indices;
        let (mut early, mut late) = (ends as u64, (ends >> 64) as u64);
        let place =
            |list: usize, corner: usize| if LISTS == 1 { (corner / 4 % 3, corner % 4) } else { (list, corner % 4) };
        for corner in 0..corners {
            for list in 0..LISTS {
                let (vector, lane) = place(list, corner);
                let end = if early != 0 { take_lowest(&mut early) } else { 64 + take_lowest(&mut late) };
                self.ends[vector][lane] = end as u8;
            }
        }

        let pairs = digits & digits >> 1;
        let fours = pairs & pairs >> 2;
        let before_eight = fours & fours >> 4 & digits >> 8;
        self.bases = [[0; 4]; 3];
        if before_eight != 0 {
            for (corner, list) in (0..corners).flat_map(|corner| (0..LISTS).map(move |list| (corner, list))) {
                let (vector, lane) = place(list, corner);
                self.bases[vector][lane] = run.lists[list][first + corner] / 100_000_000 * 100_000_000;
            }
        }
        // With other last digits, such an index could overflow u32.
        if self.bases.as_flattened().iter().any(|&base| base > u32::MAX - 100_000_000) {
            return self.clear();
        }
        // The digits of a keyword or a count are part of the shape too.
        let mut fixed = before_eight | digits & !of_indices;
        while fixed != 0 {
            self.template.pin(line, fixed.trailing_zeros() as usize);
            fixed &= fixed - 1;
        }
    }
}
