//! Numbers with thousands separators, as spreadsheets save them: `1,234.5`, `1.234,5`, `1 234,5` or `1'234.5`.

/// Separators that are never a decimal mark. The blanks include the no-break ones, in UTF-8 and in Windows-1252.
const BLANKS_AND_APOSTROPHES: [&[u8]; 7] =
    [b" ", b"'", "\u{A0}".as_bytes(), "\u{202F}".as_bytes(), "\u{2009}".as_bytes(), "\u{2019}".as_bytes(), b"\xA0"];

/// A field that can be read as groups of three digits.
pub(crate) struct Grouped {
    /// The number without its separators, and with a point as its decimal mark.
    pub plain: Vec<u8>,
    /// The separator, if it is a point or a comma.
    pub separator: Option<u8>,
    pub decimal_mark: Option<u8>,
    pub groups: usize,
}

impl Grouped {
    pub fn parse(field: &[u8]) -> Option<Self> {
        let count_digits = |text: &[u8]| text.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let sign = usize::from(matches!(field, [b'-' | b'+', ..]));
        let leading = count_digits(&field[sign..]);
        if !(1..=3).contains(&leading) || field[sign] == b'0' {
            return None;
        }
        let (start, mut rest) = field.split_at(sign + leading);
        let mut separators = [&b","[..], b"."].into_iter().chain(BLANKS_AND_APOSTROPHES);
        let separator = separators.find(|separator| rest.starts_with(separator))?;
        let mut plain = start.to_vec();
        let mut groups = 1;
        while let Some(group) = rest.strip_prefix(separator) {
            if count_digits(group) != 3 {
                return None;
            }
            plain.extend_from_slice(&group[..3]);
            rest = &group[3..];
            groups += 1;
        }
        let decimal_mark = match rest {
            [] => None,
            [mark @ (b'.' | b','), fraction @ ..] if count_digits(fraction) == fraction.len() => {
                plain.push(b'.');
                plain.extend_from_slice(fraction);
                Some(*mark)
            }
            _ => return None,
        };
        let separator = matches!(separator, b"," | b".").then(|| separator[0]);
        Some(Self { plain, separator, decimal_mark, groups })
    }

    /// Whether its one separator could be a decimal mark instead, as in `1,234`.
    pub fn is_ambiguous(&self) -> bool {
        self.separator.is_some() && self.groups == 2 && self.decimal_mark.is_none()
    }
}
