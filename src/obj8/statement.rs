//! A line that is kept as its keyword and arguments: a property, an attribute or a placed item.

use std::borrow::Cow;
use std::fmt;

use super::keywords::{self, KeywordInfo, KeywordRole};
use crate::text::decimal::decimal_prefix;
use crate::text::fields::{offset_in, split_word, trim, words};

/// A keyword and its arguments, as written. Those of a known keyword can be had by name.
///
/// ```
/// let light = objrush::obj8::Statement::new("LIGHT_NAMED", "beacon 0 4.5 -2");
/// assert_eq!(light.argument("name"), Some("beacon"));
/// assert_eq!(light.position(), Some([0.0, 4.5, -2.0]));
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Statement {
    keyword: Cow<'static, str>,
    text: Vec<u8>,
    info: Option<&'static KeywordInfo>,
}

impl Statement {
    /// `arguments` is the rest of the line.
    pub fn new(keyword: impl Into<String>, arguments: impl AsRef<[u8]>) -> Self {
        let keyword = keyword.into();
        let info = keywords::info(&keyword);
        // A file can have millions of statements, so the usual keywords are not copied.
        let keyword = match info {
            Some(info) => info.0.into(),
            None if keyword == "#" => "#".into(),
            None => keyword.into(),
        };
        Self { info, keyword, text: trim(arguments.as_ref()).to_vec() }
    }

    /// The first word of the line.
    pub fn keyword(&self) -> &str {
        &self.keyword
    }

    /// The rest of the line, trimmed.
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// Whether this crate knows the keyword. Comments count as known.
    pub fn is_known(&self) -> bool {
        self.info.is_some() || self.is_comment()
    }

    /// Whether the line starts with `#` or `//`.
    pub fn is_comment(&self) -> bool {
        self.keyword.starts_with('#') || self.keyword.starts_with("//")
    }

    /// The names of a known keyword's arguments, in order.
    pub fn argument_names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.signature().map(|name| name.trim_end_matches('…'))
    }

    /// The argument with this name, if the line has it. A path or tooltip runs to the end of the line.
    pub fn argument_bytes(&self, name: &str) -> Option<&[u8]> {
        let mut rest = &self.text[..];
        for own in self.signature() {
            let (word, after) = split_word(rest);
            match own.strip_suffix('…') {
                Some(own) => return Some(trim(rest)).filter(|text| own == name && !text.is_empty()),
                None if word.is_empty() || word.starts_with(b"#") => return None,
                None if own == name => return Some(word),
                None => rest = after,
            }
        }
        None
    }

    /// Like [`argument_bytes`](Self::argument_bytes), if the argument is UTF-8.
    pub fn argument(&self, name: &str) -> Option<&str> {
        str::from_utf8(self.argument_bytes(name)?).ok()
    }

    /// The argument with this name as a number. A unit, as in `500cd`, is ignored.
    pub fn number(&self, name: &str) -> Option<f64> {
        let word = self.argument_bytes(name)?;
        decimal_prefix::<f64>(word)
            .filter(|&(value, length)| value.is_finite() && matches!(&word[length..], b"" | b"cd"))
            .map(|(value, _)| value)
    }

    /// The `x`, `y` and `z` of a placed item.
    pub fn position(&self) -> Option<[f64; 3]> {
        Some([self.number("x")?, self.number("y")?, self.number("z")?])
    }

    /// The datarefs that it names.
    pub fn datarefs(&self) -> impl Iterator<Item = &str> {
        let named = self.signature().zip(words(&self.text)).take_while(|(_, word)| !word.starts_with(b"#"));
        named
            .filter(|(name, _)| name.starts_with("dref"))
            .filter_map(|(_, word)| keywords::dataref(str::from_utf8(word).ok()?))
    }

    fn signature(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.info.map_or("", |info| info.2).split_whitespace()
    }

    pub(crate) fn role(&self) -> Option<KeywordRole> {
        self.info.map(|info| info.1)
    }

    /// Whether it is a placed item without its place.
    pub(crate) fn lacks_position(&self) -> bool {
        self.role() == Some(KeywordRole::Item) && self.signature().any(|name| name == "x") && self.position().is_none()
    }

    pub(crate) fn is_property(&self) -> bool {
        matches!(self.role(), Some(KeywordRole::Property | KeywordRole::Global(_)))
    }

    /// The path of a texture statement, unless it stands for none.
    pub(crate) fn texture_path(&self) -> Option<&[u8]> {
        let is_texture = self.keyword.starts_with("TEXTURE")
            || self.keyword.ends_with("_texture")
            || self.keyword.contains("DECAL_PARAMS");
        let text = self.argument_bytes("path").filter(|text| is_texture && !text.starts_with(b"#"))?;
        let comment = words(text).find(|word| word == b"#").map_or(text.len(), |mark| offset_in(text, mark));
        Some(trim(&text[..comment])).filter(|path| path != b"none")
    }

    pub(crate) fn move_texture(&mut self, moved: &impl Fn(&[u8]) -> Option<Vec<u8>>) {
        if let Some((old, new)) = self.texture_path().and_then(|old| Some((old, moved(old)?))) {
            let start = offset_in(&self.text, old);
            self.text.splice(start..start + old.len(), new);
        }
    }
}

impl fmt::Debug for Statement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Statement").field(&self.keyword).field(&String::from_utf8_lossy(&self.text)).finish()
    }
}
