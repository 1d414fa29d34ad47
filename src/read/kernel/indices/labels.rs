//! Records lines such as `g name` that stand among lines of indices, without ending the run.
//!
//! Some exporters write a group or a smoothing group before every face.

use super::IndexRun;
use crate::read::kernel::isa::Isa;
use crate::read::kernel::literal::Literal;
use crate::read::kernel::simd::{TextView, bytes_at};
use crate::text::lines::lf_or_crlf_length;

/// A run holds at most this many labels.
const MOST_LABELS: usize = 256;

/// A line of a keyword and a name.
#[derive(Clone, Copy)]
pub(crate) struct LabelLine {
    /// The index of its keyword in the list given to [`IndexRows::new`](super::IndexRows::new).
    pub keyword: u8,
    /// The lines of indices that precede it in the run.
    pub lines_before: u16,
    /// The bytes between the keyword and the line end, and where in the text they start.
    pub length: u8,
    pub start: usize,
}

/// The keywords that start a label, and the labels of the current run.
pub(super) struct RunLabels {
    keywords: Vec<Literal>,
    pub lines: Vec<LabelLine>,
}

impl RunLabels {
    pub fn new(keywords: &[&str]) -> Self {
        Self { keywords: keywords.iter().map(|keyword| Literal::new(keyword.as_bytes())).collect(), lines: Vec::new() }
    }
}

impl IndexRun {
    /// Records the label at `at`, which follows `lines` lines of indices, and returns where the next line starts. It
    /// declines a long name, and one that may have a comment or go on in the next line.
    #[inline(always)]
    pub(super) fn pass_label(&mut self, isa: impl Isa, text: &[u8], at: usize, lines: usize) -> Option<usize> {
        if !(b'g'..=b'u').contains(text.get(at)?) {
            return None;
        }
        let view: &TextView = text.get(at..)?.first_chunk()?;
        let RunLabels { keywords, lines: labels } = &mut self.labels;
        let keyword = keywords.iter().position(|keyword| keyword.is_at(view, 0))?;
        let start = keywords[keyword].len();
        let length = isa.find_stop(bytes_at(view, start), [b'#', b'\\'])?;
        let line_end = lf_or_crlf_length(bytes_at::<2>(view, start + length))?;
        if labels.len() == MOST_LABELS {
            return None;
        }
        labels.push(LabelLine {
            keyword: keyword as u8,
            lines_before: lines as u16,
            length: length as u8,
            start: at + start,
        });
        Some(at + start + length + line_end)
    }
}
