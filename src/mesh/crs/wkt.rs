//! Just enough of WKT to take names, codes and units from it.

use std::borrow::Cow;

/// `KEYWORD[item,item,…]`.
#[derive(Clone, Copy)]
pub(super) struct WktNode<'a> {
    pub keyword: &'a str,
    pub body: &'a str,
}

impl<'a> WktNode<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (keyword, rest) = text.trim().split_once(['[', '('])?;
        let keyword = keyword.trim_end();
        let is_keyword =
            !keyword.is_empty() && keyword.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let body = rest.strip_suffix([']', ')'])?;
        is_keyword.then_some(Self { keyword, body })
    }

    /// The body, split at the commas that are in no bracket or string.
    pub fn items(self) -> impl Iterator<Item = &'a str> {
        let (mut depth, mut is_quoted) = (0, false);
        let is_separator = move |letter: char| {
            match letter {
                '"' => is_quoted = !is_quoted,
                '[' | '(' if !is_quoted => depth += 1,
                ']' | ')' if !is_quoted => depth -= 1,
                _ => {}
            }
            letter == ',' && depth <= 0 && !is_quoted
        };
        self.body.split(is_separator).map(str::trim)
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.items().filter_map(Self::parse)
    }

    pub fn is_one_of(self, keywords: &[&str]) -> bool {
        keywords.iter().any(|keyword| keyword.eq_ignore_ascii_case(self.keyword))
    }

    pub fn name(self) -> Option<&'a str> {
        self.items().next()?.strip_prefix('"')?.strip_suffix('"').filter(|name| !name.is_empty())
    }

    /// The horizontal system and any vertical one.
    pub fn parts(self) -> (Self, Option<Self>) {
        if !self.is_one_of(&["COMPD_CS", "COMPOUNDCRS"]) {
            return (self, None);
        }
        let vertical = self.children().find(|child| child.is_one_of(&["VERT_CS", "VERTCS", "VERTCRS"]));
        (self.children().next().unwrap_or(self), vertical)
    }

    pub fn epsg(self) -> Option<u32> {
        let is_epsg = |node: &Self| node.name().is_some_and(|name| name.eq_ignore_ascii_case("EPSG"));
        let authority = self.children().filter(|child| child.is_one_of(&["AUTHORITY", "ID"])).find(is_epsg)?;
        authority.items().nth(1)?.trim_matches('"').parse().ok()
    }
}

/// Removes the shift to WGS 84 from a definition. With it, PROJ takes the system for another than that of its code.
pub(super) fn without_datum_shift(wkt: &str) -> Cow<'_, str> {
    let parts = wkt.split_once(",TOWGS84[").and_then(|(before, rest)| Some((before, rest.split_once(']')?.1)));
    parts.map_or(wkt.into(), |(before, after)| format!("{before}{after}").into())
}

/// ESRI writes a horizontal and a vertical system one after the other. This puts both into one node, as others do.
pub(super) fn as_compound(wkt: &str) -> Option<String> {
    let systems: Vec<WktNode> = WktNode { keyword: "", body: wkt }.children().collect();
    let [horizontal, vertical] = systems[..] else { return None };
    vertical.is_one_of(&["VERTCS"]).then(|| format!("COMPD_CS[\"{}\",{wkt}]", horizontal.name().unwrap_or_default()))
}
