//! Blank-separated fields of one line.

#[inline(always)]
pub(crate) fn is_blank(byte: u8) -> bool {
    (byte == b' ') | (byte == b'\t')
}

#[inline(always)]
pub(crate) fn trim_start(mut text: &[u8]) -> &[u8] {
    while let [b' ' | b'\t', rest @ ..] = text {
        text = rest;
    }
    text
}

#[inline(always)]
pub(crate) fn trim_end(mut text: &[u8]) -> &[u8] {
    while let [rest @ .., b' ' | b'\t'] = text {
        text = rest;
    }
    text
}

#[inline(always)]
pub(crate) fn trim(text: &[u8]) -> &[u8] {
    trim_end(trim_start(text))
}

/// Drops the NUL padding at the end of a file.
pub(crate) fn trim_padding(mut text: &[u8]) -> &[u8] {
    while let [rest @ .., b' ' | b'\t' | 0] = text {
        text = rest;
    }
    text
}

/// The first field, and all that follows it.
#[inline(always)]
pub(crate) fn split_word(text: &[u8]) -> (&[u8], &[u8]) {
    let text = trim_start(text);
    text.split_at(text.iter().position(|&byte| is_blank(byte)).unwrap_or(text.len()))
}

pub(crate) fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    text.split(|&byte| is_blank(byte)).filter(|word| !word.is_empty())
}

/// Where `part`, a subslice of `whole`, starts in it.
pub(crate) fn offset_in(whole: &[u8], part: &[u8]) -> usize {
    part.as_ptr().addr() - whole.as_ptr().addr()
}
