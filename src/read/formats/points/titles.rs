//! Finds the line that names the columns, and splits it into one name for each.

use super::names::{ColumnNames, is_unit};
use super::prescan::{ColumnContent, Prescan, SEPARATORS};
use crate::assets::Resolver;
use crate::read::formats::rows::Separator;

/// How many of the lines before the rows are tried.
const MOST_TITLES: usize = 8;
/// A line is split into at most this many names, far more than a readable table has columns.
const MOST_WORDS: usize = 4096;

pub(super) enum Title {
    /// One name for each column. A column whose name is not known has an empty one.
    Fits(Vec<String>),
    /// Names that include a position's, but are too many or too few.
    Misfit(Vec<String>),
    None,
}

/// The last title that names a position, or else the last of all if it fits.
pub(super) fn find(prescan: &Prescan, assets: &Resolver) -> Title {
    let mut found = Title::None;
    for (from_last, title) in prescan.syntax.titles.iter().rev().take(MOST_TITLES).enumerate() {
        let text = assets.decoded(title);
        let line = text.strip_prefix(b"//").or(text.strip_prefix(b"#")).unwrap_or(&text);
        for separator in [prescan.syntax.separator].into_iter().chain(SEPARATORS) {
            let name = |field: &[u8]| String::from_utf8_lossy(field).replace("\"\"", "\"");
            let fields: Vec<String> = separator.split(line).take(MOST_WORDS).map(name).collect();
            let mut fitted = fit(fields.clone(), prescan);
            if separator == Separator::Blanks && !fitted.as_deref().is_some_and(names_position) {
                fitted = join_words(line, &fields, prescan.filled_width()).and_then(|own| fit(own, prescan)).or(fitted);
            }
            let is_just_before_rows = from_last == 0 && !title.starts_with(b"#");
            match (fitted, &found) {
                (Some(names), _) if names_position(&names) => return Title::Fits(names),
                (Some(names), Title::None) if is_just_before_rows => found = Title::Fits(names),
                (None, Title::None)
                    if names_position(&fields) && (is_just_before_rows || separator != Separator::Blanks) =>
                {
                    found = Title::Misfit(fields);
                }
                _ => {}
            }
        }
    }
    found
}

fn names_position(names: &[String]) -> bool {
    ColumnNames::new(names).position().is_some()
}

fn fit(mut names: Vec<String>, prescan: &Prescan) -> Option<Vec<String>> {
    let width = prescan.columns.len();
    let filled_width = prescan.filled_width();
    while names.len() > filled_width && names.last().is_some_and(String::is_empty) {
        names.pop();
    }
    // R gives the column of row names no title.
    if names.len() + 1 == filled_width && (prescan.columns[0] == ColumnContent::Words || prescan.counts_up(0)) {
        names.insert(0, String::new());
    }
    if names.iter().filter(|name| !name.is_empty()).count() < 3 || !(filled_width..=width).contains(&names.len()) {
        return None;
    }
    names.resize(width, String::new());
    Some(names)
}

/// Groups the words of a title into `width` names, where blanks both separate names and occur inside them. Returns
/// `None` unless the names include those of a position.
fn join_words(line: &[u8], words: &[String], width: usize) -> Option<Vec<String>> {
    if words.len() <= width {
        return None;
    }
    let text = String::from_utf8_lossy(line);
    let aligned: Vec<String> =
        text.split("  ").map(str::trim).filter(|name| !name.is_empty()).map(String::from).collect();
    if aligned.len() == width && names_position(&aligned) {
        return Some(aligned);
    }
    let with_units = join_where(words, |name, word| {
        let is_open = name.matches(['(', '[']).count() > name.matches([')', ']']).count();
        is_open || word.starts_with(['(', '[']) || is_unit(word)
    });
    let words = join_axis_pairs(with_units);
    if words.len() < width || !names_position(&words) {
        return None;
    }

    // A word with a known meaning is a whole name, and so is a lone word between two such. The rest is in doubt.
    let known = ColumnNames::new(&words).known();
    let mut runs = (1..words.len()).filter(|at| !known.contains(&(at - 1)) && !known.contains(at));
    let first = runs.next();
    let (start, end) = match (first, runs.next_back().or(first)) {
        (Some(first), Some(last)) => (first - 1, last + 1),
        _ => return (words.len() == width).then_some(words),
    };
    let wanted = width.checked_sub(start + words.len() - end)?;
    let doubtful = &words[start..end];
    let is_known = |name: &str| known.iter().any(|&at| words[at] == name);
    let goes_on = |word: &str| !word.starts_with(char::is_uppercase) || word.eq_ignore_ascii_case("id");
    let by_case = join_where(doubtful, |name, word| !is_known(name) && !is_known(word) && goes_on(word));
    let by_run = join_where(doubtful, |name, word| !is_known(name) && !is_known(word));
    let middle = match [doubtful.to_vec(), by_run, by_case].into_iter().find(|names| names.len() == wanted) {
        Some(names) => names,
        None => vec![String::new(); wanted],
    };
    Some([&words[..start], &middle, &words[end..]].concat()).filter(|names| names_position(names))
}

/// Adds each word to the name before it where `belongs` says so.
fn join_where(words: &[String], belongs: impl Fn(&str, &str) -> bool) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for word in words {
        match names.last_mut() {
            Some(name) if belongs(name, word) => *name = format!("{name} {word}"),
            _ => names.push(word.clone()),
        }
    }
    names
}

/// Joins the six words of `Normal X Normal Y Normal Z`, or of `x coord y coord z coord`, into three names.
fn join_axis_pairs(mut words: Vec<String>) -> Vec<String> {
    let mut at = 0;
    while let Some(six) = words.get(at..at + 6) {
        let pairs: Vec<String> = six.chunks(2).map(|pair| pair.join(" ")).collect();
        if ColumnNames::new(&pairs).known().len() == 3 {
            words.splice(at..at + 6, pairs);
        }
        at += 1;
    }
    words
}
