//! Splits a line of text into fields.

use crate::text::fields::{is_blank, trim, trim_start};

/// What stands between fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Separator {
    /// Any number of blanks and tabs.
    Blanks,
    /// Exactly one of this byte, so a field can be empty.
    Delimiter(u8),
}

impl Separator {
    /// The fields of `line`, without the quotes and blanks around them.
    pub fn split(self, line: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
        let separates =
            move |byte: u8| if let Self::Delimiter(delimiter) = self { byte == delimiter } else { is_blank(byte) };
        let mut rest = Some(line);
        std::iter::from_fn(move || {
            let text = match self {
                Self::Blanks => Some(trim_start(rest?)).filter(|text| !text.is_empty())?,
                Self::Delimiter(_) => rest?,
            };
            // Doubled quotes inside a field close and reopen it, which comes to the same.
            let opens = text.iter().find(|&&byte| separates(byte) || !is_blank(byte)) == Some(&b'"');
            let mut is_quoted = false;
            let end = text.iter().position(|&byte| {
                is_quoted ^= opens && byte == b'"';
                !is_quoted && separates(byte)
            });
            rest = end.map(|end| &text[end + 1..]);
            Some(match trim(&text[..end.unwrap_or(text.len())]) {
                [b'"', inner @ .., b'"'] => trim(inner),
                field => field,
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_lose_their_quotes_and_keep_their_gaps() {
        let fields = |separator: Separator, line: &'static str| {
            separator.split(line.as_bytes()).map(|field| str::from_utf8(field).unwrap()).collect::<Vec<_>>()
        };
        assert_eq!(fields(Separator::Delimiter(b';'), r#" "a;b" ;; 1,5;5" x;"#), ["a;b", "", "1,5", "5\" x", ""]);
        assert_eq!(fields(Separator::Delimiter(b'\t'), "\t1\t\t2"), ["", "1", "", "2"]);
        assert_eq!(fields(Separator::Blanks, " 1\t \"a b\"  2 "), ["1", "a b", "2"]);
    }
}
