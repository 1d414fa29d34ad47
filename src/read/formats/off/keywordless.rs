//! Tells an OFF that has no keyword from point text whose first point is three whole numbers.

use super::header::count;
use crate::read::formats::rows::is_face;
use crate::text::fields::words;
use crate::text::spelling;

/// `None` if more lines could tell.
pub(super) fn recognise<'a>(first: &[u8], lines: impl Iterator<Item = &'a [u8]>, is_final: bool) -> Option<bool> {
    let counts: Option<Vec<u64>> = words(first).take(4).map(count).collect();
    let Some(&[vertices @ (3..), faces @ (1..), edges]) = counts.as_deref() else { return Some(false) };
    let mut least = [f64::INFINITY; 2];
    let mut greatest = [f64::NEG_INFINITY; 2];
    let mut first_width = None;
    let mut rows = 0;
    for line in lines {
        let width = words(line).count();
        if rows == vertices {
            let has_valid_indices = words(line).skip(1).take(3).all(|own| count(own).is_some_and(|own| own < vertices));
            return Some(is_face(line) && has_valid_indices);
        }
        if width < 3 || *first_width.get_or_insert(width) != width {
            return Some(false);
        }
        for (axis, field) in words(line).take(2).enumerate() {
            let Some((value, _)) = spelling::number::<f64>(field) else { return Some(false) };
            least[axis] = least[axis].min(value);
            greatest[axis] = greatest[axis].max(value);
        }
        rows += 1;
    }
    if !is_final {
        return None;
    }
    // The faces start too late to be examined. So take it for OFF if the first line's numbers are plausible counts for
    // a surface, and as a point would lie far from the others.
    let suit_surface = faces >= vertices / 8 && faces / 8 <= vertices && (edges == 0 || edges >= faces);
    let is_apart = |axis: usize, count: u64| {
        let margin = 2.0 * (greatest[axis] - least[axis]);
        !(least[axis] - margin..=greatest[axis] + margin).contains(&(count as f64))
    };
    Some(rows >= 1000 && suit_surface && is_apart(0, vertices) && is_apart(1, faces))
}
