//! Reads indices of any lengths, with no branch that depends on them, where one blank separates the corners.
//!
//! ```text
//! text        f 7//12 305//4 66//8↵
//! non_digits    .11..1...11.1..11.1   no digit, from the first corner on
//! ```
//!
//! Each of `non_digits` in turn must be the separator that the form of corner has there, and each index between two must
//! have one to eight digits. An index is converted from the eight bytes before its end, of which only the digits at
//! the end are kept: `//12 305` gives 305.

use super::walk::LineOffsets;
use super::{
    CORNERS_IN_RUN, CornerCount, CornerForm, IndexRun, IndexSyntax, MARGIN, MOST_CORNERS_IN_LINE, convert, view_before,
};
use crate::read::kernel::literal::Literal;
use crate::read::kernel::simd::{Simd, TextView, bytes_at, out_of_line, take_lowest};

/// The text before, between and after the corners, as an earlier line had it.
#[derive(Clone, Copy)]
pub(super) struct Separators {
    /// What precedes the first corner. If that includes a count of corners, it has the digit 0 in its place.
    head: Literal,
    /// What to add to `head` for each corner, so that its count becomes the right digit. It is 0 if there is no count.
    count_unit: u64,
    least_corners: usize,
    most_corners: usize,
    gap: u8,
    /// What follows the last corner, with the line end.
    tail: Literal,
}

impl Separators {
    pub const UNKNOWN: Self = Self {
        head: Literal::NEVER,
        count_unit: 0,
        least_corners: 1,
        most_corners: 0,
        gap: b' ',
        tail: Literal::NEVER,
    };

    #[inline(never)]
    pub fn of(syntax: &IndexSyntax, text: &[u8], line: &LineOffsets) -> Self {
        let (head, tail) = (&text[line.start..line.first_corner], &text[line.tail..line.next]);
        // A lone CR is also the start of CRLF.
        if head.len() > MARGIN || !tail.ends_with(b"\n") {
            return Self::UNKNOWN;
        }
        let gap = text[line.first_corner..line.tail].iter().find(|&&byte| byte <= b' ').map_or(b' ', |&byte| byte);
        let mut own = Self { head: Literal::new(head), gap, tail: Literal::new(tail), ..Self::UNKNOWN };
        (own.least_corners, own.most_corners) = match syntax.count {
            CornerCount::ThreeOrMore => (3, MOST_CORNERS_IN_LINE),
            CornerCount::Exactly(count) => (count.into(), count.into()),
            CornerCount::Stated => {
                let [digit] = *head.trim_ascii() else { return Self::UNKNOWN };
                own.count_unit = 1 << (8 * (head.len() - head.trim_ascii_start().len()));
                own.head = own.head.plus(own.count_unit.wrapping_mul((digit - b'0').into()).wrapping_neg());
                (3, 9)
            }
        };
        own
    }

    /// What precedes the corners in a line that has this many.
    #[inline(always)]
    fn head_of(&self, corners: usize) -> Literal {
        if (self.least_corners..=self.most_corners).contains(&corners) {
            self.head.plus(self.count_unit.wrapping_mul(corners as u64))
        } else {
            Literal::NEVER
        }
    }

    /// Adds lines to the run, until it has `most`.
    #[inline(always)]
    pub fn read_lines<const LISTS: usize>(
        &self,
        simd: impl Simd,
        syntax: &IndexSyntax,
        text: &[u8],
        run: &mut IndexRun,
        most: usize,
    ) {
        let is_spaced = LISTS == 2 && syntax.form == CornerForm::SpacedPair;
        match (is_spaced, syntax.is_negative) {
            (false, false) => self.read_form::<LISTS, false, false>(simd, text, run, most),
            (false, true) => self.read_form::<LISTS, false, true>(simd, text, run, most),
            (true, false) => self.read_form::<2, true, false>(simd, text, run, most),
            (true, true) => self.read_form::<2, true, true>(simd, text, run, most),
        }
    }

    #[inline(always)]
    fn read_form<const LISTS: usize, const IS_SPACED: bool, const IS_NEGATIVE: bool>(
        &self,
        simd: impl Simd,
        text: &[u8],
        run: &mut IndexRun,
        most: usize,
    ) {
        let own = *self;
        out_of_line!(simd, {
            let form = Form::<LISTS, IS_SPACED, IS_NEGATIVE>;
            let (mut at, mut lines, mut corners) = (run.at, run.lines, run.corners);
            while lines < most.min(CORNERS_IN_RUN) && corners < CORNERS_IN_RUN {
                if let Some(next) = run.pass_label(simd, text, at, lines) {
                    at = next;
                }
                let Some((count, next)) = form.read_line(simd, &own, text, at, run, corners) else { break };
                run.sizes[lines] = count as u8;
                (at, lines, corners) = (next, lines + 1, corners + count);
            }
            (run.at, run.lines, run.corners) = (at, lines, corners);
        });
    }
}

/// A [`CornerForm`] and a sign, as constants.
#[derive(Clone, Copy)]
struct Form<const LISTS: usize, const IS_SPACED: bool, const IS_NEGATIVE: bool>;

/// The separators of a line that are yet to be visited, and whether the indices so far had valid lengths.
struct Window {
    non_digits: u64,
    /// The place that the lowest bit of `non_digits` stands for.
    origin: usize,
    /// Where the next index starts.
    start: usize,
    /// The bitwise OR of each index's number of digits less one. It is below eight only if every index has one to eight
    /// digits.
    lengths: usize,
}

impl<const LISTS: usize, const IS_SPACED: bool, const IS_NEGATIVE: bool> Form<LISTS, IS_SPACED, IS_NEGATIVE> {
    /// Puts the indices of the line at `at` in the lists from `first` on. Returns its corners, and where the next starts.
    #[inline(always)]
    fn read_line(
        self,
        simd: impl Simd,
        separators: &Separators,
        text: &[u8],
        at: usize,
        run: &mut IndexRun,
        first: usize,
    ) -> Option<(usize, usize)> {
        let start = at + separators.head.len();
        let view = view_before(text, start)?;
        simd.prefetch_after(view);
        let has_head = |corners: usize| separators.head_of(corners).is_at(view, MARGIN - separators.head.len());
        // A corner takes at most 30 bytes, and at most ten for each of its indices.
        let non_digits = self.non_digits(simd, view, LISTS);
        let mut window = Window { non_digits: non_digits as u64, origin: 0, start: 0, lengths: 0 };
        let one = self.corner(view, &mut window, None)?;
        let two = self.corner(view, &mut window, Some(separators.gap))?;
        if LISTS == 3 {
            (window.non_digits, window.origin) = ((non_digits >> (window.start % 64)) as u64, window.start);
        }
        let three = self.corner(view, &mut window, Some(separators.gap))?;
        let end = three[LISTS - 1];
        for list in 0..LISTS {
            let ends = [one[list], two[list], three[list], three[list]];
            *run.lists[list][first..].first_chunk_mut()? = convert(simd, view, ends);
        }
        if separators.tail.is_at(view, MARGIN + end) {
            return if window.lengths < 8 && has_head(3) {
                Some((3, start + end + separators.tail.len()))
            } else {
                None
            };
        }

        // Each further corner gets a view of its own.
        let (mut last_end, mut lengths) = (start + end, window.lengths);
        for count in 4..=MOST_CORNERS_IN_LINE {
            let own = view_before(text, last_end + 1)?;
            let mut window = Window { non_digits: self.non_digits(simd, own, 1) as u64, origin: 0, start: 0, lengths };
            let ends = self.corner(own, &mut window, None)?;
            if own[MARGIN - 1] != separators.gap {
                return None;
            }
            let indices = convert(simd, own, [ends[0], ends[1 % LISTS], ends[LISTS - 1], ends[LISTS - 1]]);
            for (list, index) in run.lists.iter_mut().zip(indices).take(LISTS) {
                list[first + count - 1] = index;
            }
            (last_end, lengths) = (last_end + 1 + ends[LISTS - 1], window.lengths);
            if separators.tail.is_at(own, MARGIN + ends[LISTS - 1]) {
                return if lengths < 8 && has_head(count) {
                    Some((count, last_end + separators.tail.len()))
                } else {
                    None
                };
            }
        }
        None
    }

    /// A bit for each byte from the margin on that is no digit, nor the sign of an index. Bytes past the first `blocks`
    /// blocks all have one.
    #[inline(always)]
    fn non_digits(self, simd: impl Simd, view: &TextView, blocks: usize) -> u128 {
        let (mut digits, mut signs) = (0, 0);
        for block in 0..blocks {
            let bytes = bytes_at(view, MARGIN + 32 * block);
            digits |= u128::from(simd.digits(bytes)) << (32 * block);
            if IS_NEGATIVE {
                signs |= u128::from(simd.equal(bytes, b'-')) << (32 * block);
            }
        }
        let non_digits = !(digits | signs);
        // A sign that is missing or out of place gets a bit, and is then found not to be a separator.
        if IS_NEGATIVE { non_digits | signs ^ ((non_digits << 1 | 1) & !non_digits) } else { non_digits }
    }

    /// Visits one corner, which follows a `gap` unless it is the first. Returns where its indices end.
    #[inline(always)]
    fn corner(self, view: &TextView, window: &mut Window, gap: Option<u8>) -> Option<[usize; LISTS]> {
        if gap.is_some_and(|gap| *bytes_at(view, MARGIN + window.start - 1) != [gap]) {
            return None;
        }
        let mut ends = [0; LISTS];
        for (list, end) in ends.iter_mut().enumerate() {
            *end = window.origin + take_lowest(&mut window.non_digits);
            window.lengths |= end.wrapping_sub(window.start + 1 + usize::from(IS_NEGATIVE));
            window.start = *end + 1;
            if list + 1 < LISTS && IS_SPACED {
                if bytes_at(view, MARGIN + *end) != b"//" {
                    return None;
                }
                take_lowest(&mut window.non_digits);
                window.start += 1;
            } else if list + 1 < LISTS && bytes_at(view, MARGIN + *end) != b"/" {
                return None;
            }
        }
        Some(ends)
    }
}
