//! Sorts a run of lines into its marks and the places of its numbers, and checks both against the skeleton.

use std::arch::x86_64::*;
use std::ops::Range;

use bytemuck::{Zeroable, cast};

use super::vectors::{bytes, load, store};
use crate::kernel::reader::PREFETCH_DISTANCE;
use crate::kernel::sieve::{Run, Sifted};
use crate::kernel::skeleton::{ENDS_NUMBER, Skeleton};
use crate::kernel::x86::prefetch;

// The codes of bytes. A digit's is its value.
pub(super) const SIGN: u8 = 0x10;
pub(super) const POINT: u8 = 0x70;
const MARK: u8 = 0x80;

const LONGEST_RUN: usize = 1 << 15;
const MOST_MARKS: usize = 4096;
/// The blocks of 64 bytes that are sorted before their marks are checked.
const SLICE: usize = 16;

#[repr(C, align(64))]
pub(super) struct Heaps {
    /// One for each byte of the text, with room to load from any `u16` place.
    pub codes: [u8; (1 << 16) + 128],
    pub starts: [u16; MOST_MARKS],
    pub lengths: [u8; MOST_MARKS],
    /// u32 or f64.
    pub values: [u64; MOST_MARKS],
    marks: [u8; MOST_MARKS],
    /// The first is that of the line before the run, and wraps around.
    ends: [u16; MOST_MARKS],
}

// SAFETY: every field is an array of integers.
unsafe impl Zeroable for Heaps {}

impl Heaps {
    pub fn sifted(&self, skeleton: &Skeleton, lines: usize) -> Sifted {
        Sifted { lines, bytes: self.ends[lines * skeleton.number_count].wrapping_add(skeleton.trailing).into() }
    }

    /// Returns how many lines have the skeleton's marks, and numbers no longer than it allows. With a `point`, that
    /// and a minus sign are parts of numbers.
    #[inline(never)]
    #[target_feature(enable = "avx512vbmi2,avx512vbmi,avx512dq,avx512vl,bmi1,bmi2,popcnt")]
    pub fn fill(&mut self, Run { text, skeleton, most }: Run, point: Option<u8>) -> usize {
        let code_for = |codes, byte: u8, code: u8| _mm512_mask_set1_epi8(codes, 1 << byte, code as i8);
        let digits = bytes!(|byte| if byte.is_ascii_digit() { byte - b'0' } else { MARK });
        let codes_of = point.map_or(digits, |point| code_for(code_for(digits, b'-', SIGN), point, POINT));
        self.ends[0] = skeleton.trailing.wrapping_neg();

        let blocks: &[[u8; 64]] = text[..text.len().min(LONGEST_RUN)].as_chunks().0;
        let mut progress = Progress { blocks: 0, marks: 0, ends: 1, last_marks: !0 };
        let mut lines = 0;
        while lines < most && progress.blocks < blocks.len() && progress.marks + (SLICE + 1) * 64 <= MOST_MARKS {
            let wanted = ((most - lines) * skeleton.length / 64 + 1).min(SLICE);
            for block in blocks[progress.blocks..].iter().take(wanted) {
                self.sort(block, codes_of, &mut progress);
            }
            let right = self.right_marks(lines * skeleton.mark_count..progress.marks, skeleton);
            lines = right / skeleton.mark_count;
            if right < progress.marks {
                break;
            }
        }
        self.measure(lines.min(most) * skeleton.number_count, skeleton) / skeleton.number_count
    }

    #[inline]
    #[target_feature(enable = "avx512vbmi2,avx512vbmi,avx512dq,avx512vl,bmi1,bmi2,popcnt")]
    fn sort(&mut self, block: &[u8; 64], codes_of: __m512i, progress: &mut Progress) {
        prefetch(block.as_ptr().wrapping_add(PREFETCH_DISTANCE));
        let (block, at) = (cast(*block), 64 * progress.blocks as u16);
        let codes = _mm512_permutexvar_epi8(_mm512_min_epu8(block, _mm512_set1_epi8(63)), codes_of);
        store(&mut self.codes, at.into(), codes);
        let are_marks = _mm512_movepi8_mask(codes);
        let are_ends = are_marks & !(are_marks << 1 | progress.last_marks >> 63);
        let plain = _mm512_min_epu8(block, _mm512_set1_epi8(!ENDS_NUMBER as i8));
        let flagged = _mm512_mask_add_epi8(plain, are_ends, plain, _mm512_set1_epi8(ENDS_NUMBER as i8));
        // On AMD, the forms that fill up with zeros wait for whatever their target register last held.
        let marks = _mm512_mask_compress_epi8(flagged, are_marks, flagged);
        let ends = _mm512_mask_compress_epi8(bytes!(|place| place), are_ends, bytes!(|place| place));
        let ends = _mm512_castsi512_si256(ends);
        // A store that crosses a cache line is dear, so short ones come first.
        store(&mut self.marks, progress.marks, _mm512_castsi512_si128(marks));
        let first_ends = _mm256_cvtepu8_epi16(_mm256_castsi256_si128(ends));
        store(&mut self.ends, progress.ends, _mm256_add_epi16(first_ends, _mm256_set1_epi16(at as i16)));
        if are_marks.count_ones() > 16 {
            store(&mut self.marks, progress.marks, marks);
            store(
                &mut self.ends,
                progress.ends,
                _mm512_add_epi16(_mm512_cvtepu8_epi16(ends), _mm512_set1_epi16(at as i16)),
            );
        }
        progress.marks += are_marks.count_ones() as usize;
        progress.ends += are_ends.count_ones() as usize;
        (progress.blocks, progress.last_marks) = (progress.blocks + 1, are_marks);
    }

    /// The first of the `range`, which starts with a line, that is not the skeleton's mark, or else its end.
    #[inline]
    #[target_feature(enable = "avx512vbmi2,avx512vbmi,avx512dq,avx512vl,bmi1,bmi2,popcnt")]
    fn right_marks(&self, range: Range<usize>, skeleton: &Skeleton) -> usize {
        let mut at = range.start;
        while at < range.end {
            let wrong = _mm512_cmpneq_epi8_mask(load(&self.marks, at), cast(skeleton.marks.values));
            if wrong != 0 {
                return range.end.min(at + wrong.trailing_zeros() as usize);
            }
            at += skeleton.marks.lines * skeleton.mark_count;
        }
        range.end
    }

    /// Finds the starts and lengths of `count` numbers, and returns how many come before one that is too long.
    #[inline]
    #[target_feature(enable = "avx512vbmi2,avx512vbmi,avx512dq,avx512vl,bmi1,bmi2,popcnt")]
    fn measure(&mut self, count: usize, skeleton: &Skeleton) -> usize {
        let mut at = 0;
        while at < count {
            let starts = _mm512_add_epi16(load(&self.ends, at), cast(skeleton.gaps.values));
            let lengths = _mm512_sub_epi16(load(&self.ends, at + 1), starts);
            store(&mut self.starts, at, starts);
            store(&mut self.lengths, at, _mm512_cvtepi16_epi8(lengths));
            let too_long = _mm512_cmpgt_epu16_mask(lengths, cast(skeleton.longest.values));
            if too_long != 0 {
                return count.min(at + too_long.trailing_zeros() as usize);
            }
            at += skeleton.gaps.lines * skeleton.number_count;
        }
        count
    }
}

/// How much has been sorted.
struct Progress {
    blocks: usize,
    marks: usize,
    ends: usize,
    /// A bit for each mark of the last block.
    last_marks: u64,
}
