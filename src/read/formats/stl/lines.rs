//! Recognises text STL, and parses its keywords, comments and colours.

use crate::read::input::Head;
use crate::text::fields::{offset_in, split_word, trim, words};
use crate::text::lines::whole_lines;

/// A name may run over a few lines before the first facet.
const MOST_NAME_LINES: usize = 8;

pub(super) fn is_word(word: &[u8], keyword: &str) -> bool {
    word.eq_ignore_ascii_case(keyword.as_bytes())
}

/// `text` starts at a word.
pub(super) fn is_comment(text: &[u8]) -> bool {
    matches!(text, [b'#' | b';' | b'%', ..] | [b'/', b'/', ..])
}

pub(super) fn starts_solid(text: &[u8]) -> bool {
    text.get(..5).is_some_and(|start| is_word(start, "solid"))
}

/// The first word and the rest, with `end loop`, `end facet` and `end solid` as the one word that they stand for.
pub(super) fn split_keyword(text: &[u8]) -> (&[u8], &[u8]) {
    let (word, rest) = split_word(text);
    if is_word(word, "end") {
        let (next, after) = split_word(rest);
        if let Some(joined) = ["endloop", "endfacet", "endsolid"].into_iter().find(|own| is_word(next, &own[3..])) {
            return (joined.as_bytes(), after);
        }
    }
    (word, rest)
}

/// Where a facet starts on the line of its `solid`, in a file that is all one line.
pub(super) fn first_facet(line: &[u8]) -> Option<usize> {
    let mut pairs = words(line).zip(words(line).skip(1));
    pairs.find(|(own, next)| is_word(own, "facet") && is_word(next, "normal")).map(|(own, _)| offset_in(line, own))
}

/// The red, green and blue after `color`, from 0 to 1 or to 255. A fourth number is passed over.
pub(super) fn color(numbers: &[u8]) -> Option<[f32; 3]> {
    let number = |word: &[u8]| Some(crate::text::spelling::number::<f32>(word)?.0);
    let numbers: Vec<f32> = words(numbers).take_while(|word| !is_comment(word)).map(number).collect::<Option<_>>()?;
    let ([red, green, blue] | [red, green, blue, _]) = numbers[..] else { return None };
    let scale = if red.max(green).max(blue) > 1.0 { 255.0 } else { 1.0 };
    Some([red, green, blue].map(|value| value / scale)).filter(|own| own.iter().all(|own| (0.0..=1.0).contains(own)))
}

fn filled_lines(head: Head<'_>) -> impl Iterator<Item = &[u8]> {
    whole_lines(head.bytes, head.is_final)
        .map(|(line, _)| trim(line))
        .filter(|line| !line.is_empty() && !is_comment(line))
}

/// Whether there is a facet at the start, or soon after `solid`. `None` if `head` is too short to tell.
pub(super) fn starts(head: Head) -> Option<bool> {
    let undecided = head.is_final.then_some(false);
    let mut lines = filled_lines(head);
    let Some(first) = lines.next() else { return undecided };
    if first_facet(first) == Some(0) {
        return lines.next().map(|next| is_word(split_word(next).0, "outer")).or(undecided);
    }
    if !starts_solid(first) || first.contains(&0) {
        return Some(false);
    }
    if first_facet(first).is_some() {
        return Some(true);
    }
    for (number, line) in lines.enumerate() {
        let word = split_keyword(line).0;
        if is_word(word, "facet") || is_word(word, "endsolid") {
            return Some(true);
        }
        if line.contains(&0) || number == MOST_NAME_LINES {
            return Some(false);
        }
    }
    undecided
}

/// How the file spells the end of its first facet, in lower case. `None` if `head` is too short to tell.
pub(super) fn facet_end(head: Head) -> Option<&'static str> {
    let line = filled_lines(head).find(|line| is_word(split_keyword(line).0, "endfacet"));
    let spelling = line.map(|line| if is_word(line, "end facet") { "end facet" } else { "endfacet" });
    spelling.or(head.is_final.then_some("endfacet"))
}
