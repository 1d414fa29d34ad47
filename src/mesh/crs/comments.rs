//! A coordinate system in the comments of a PLY or OBJ file.

use super::{Crs, WktNode, after_prefix};

/// Some PLY readers fail on a header line of more than a few hundred bytes.
const LONGEST_COMMENT: usize = 200;

impl Crs {
    /// The comments that record the system, in ASCII. Each is `crs` and a piece of the definition.
    pub(crate) fn to_comments(&self) -> Vec<String> {
        let text = self.shortest().0.replace(|letter: char| !letter.is_ascii(), "_");
        let mut pieces = vec![String::new()];
        for item in text.split_inclusive(',') {
            let last = pieces.len() - 1;
            // Readers trim a comment, so no piece may start with a space.
            if !pieces[last].is_empty() && pieces[last].len() + item.len() > LONGEST_COMMENT && !item.starts_with(' ') {
                pieces.push(item.to_owned());
            } else {
                pieces[last] += item;
            }
        }
        pieces.into_iter().map(|piece| format!("crs {piece}")).collect()
    }

    /// The system by its codes, unless they would say less than the definition does.
    fn shortest(&self) -> Self {
        let has_heights = WktNode::parse(&self.0).is_some_and(|wkt| wkt.parts().1.is_some());
        match self.codes() {
            (Some(horizontal), vertical) if vertical.is_some() || !has_heights => {
                Self::from_codes(horizontal, vertical)
            }
            _ => self.clone(),
        }
    }

    /// The system that some comments state, as `crs …`, `SRS: …`, `projection: …` or just `EPSG:…`.
    pub(crate) fn from_comments<'a>(comments: impl IntoIterator<Item = &'a [u8]>) -> Option<Self> {
        let value = |comment: &'a [u8]| {
            let text = str::from_utf8(comment).ok()?.trim();
            let keyed = ["crs", "srs", "projection"].into_iter().find_map(|key| after_prefix(text, key));
            let keyed = keyed
                .and_then(|rest| rest.strip_prefix([' ', ':', '=']))
                .map(|rest| rest.trim_start_matches([' ', ':', '=']));
            keyed.or(after_prefix(text, "EPSG:").and(Some(text)))
        };
        let values: Vec<&str> = comments.into_iter().filter_map(value).collect();
        let first = values.first()?;
        if first.ends_with(',') {
            values.concat().parse().ok()
        } else {
            values.iter().find_map(|value| value.parse().ok())
        }
    }
}
