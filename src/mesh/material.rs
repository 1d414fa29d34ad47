//! Materials: a name and properties that go by their MTL keywords.

use std::fmt;
use std::hash::{Hash, Hasher};

use super::material_text::MaterialText;

const COLORS: [&str; 5] = ["Ka", "Kd", "Ks", "Ke", "Tf"];
const NUMBERS: [&str; 12] = ["Ns", "Ni", "d", "Tr", "illum", "Pr", "Pm", "Ps", "Pc", "Pcr", "aniso", "anisor"];
#[rustfmt::skip]
const MAPS: [&str; 20] = [
    "bump", "norm", "disp", "decal", "refl", "map_Ka", "map_Kd", "map_Ks", "map_Ke", "map_Tf", "map_Ns", "map_Ni",
    "map_d", "map_Tr", "map_Pr", "map_Pm", "map_Ps", "map_Pc", "map_Pcr", "map_refl",
];
/// The property that marks a material whose faces are drawn from both sides.
pub(crate) const DOUBLE_SIDED: &str = "double_sided";
/// The property that makes opacity all or nothing.
pub(crate) const ALPHA_CUTOFF: &str = "alpha_cutoff";
/// The property that marks a material from an OBJ8, whose colours are exact factors and whose normal map has no Z.
pub(crate) const X_PLANE: &str = "x_plane";
/// The property that marks a material whose `Kd`, `Pr` and `Pm` multiply their textures as they are, as in glTF.
pub(crate) const EXACT_FACTORS: &str = "exact_factors";
/// With the value `metalness`: the normal map's blue is metalness, and its alpha is gloss.
pub(crate) const NORMAL_CHANNELS: &str = "normal_channels";

/// What a keyword's value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Meaning {
    Color,
    Number,
    Map,
    Unknown,
}

/// The usual spelling of a keyword, and what it holds.
pub(crate) fn canonical(keyword: &str) -> (&str, Meaning) {
    let keyword = if keyword.eq_ignore_ascii_case("map_bump") { "bump" } else { keyword };
    let tables = [(&COLORS[..], Meaning::Color), (&NUMBERS[..], Meaning::Number), (&MAPS[..], Meaning::Map)];
    let known = tables.into_iter().find_map(|(table, meaning)| {
        table.iter().find(|known| known.eq_ignore_ascii_case(keyword)).map(|known| (*known, meaning))
    });
    let is_map = keyword.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("map_"));
    // Despite its name, this one is a switch.
    let is_map = is_map && !keyword.eq_ignore_ascii_case("map_aat");
    known.unwrap_or((keyword, if is_map { Meaning::Map } else { Meaning::Unknown }))
}

/// The value of a material's property.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Property<'a> {
    /// `Ka`, `Kd`, `Ks`, `Ke` or `Tf`.
    Color([f32; 3]),
    /// `Ns`, `Ni`, `d`, `Tr`, `illum` or one of the PBR values.
    Number(f32),
    /// A texture.
    Map(TextureMap<'a>),
    /// The rest of the line, for a keyword that is not known.
    Text(&'a [u8]),
}

/// A texture statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextureMap<'a> {
    path: &'a [u8],
    options: &'a str,
}

impl<'a> TextureMap<'a> {
    /// The path as written, blanks and backslashes included.
    pub fn path(&self) -> &'a [u8] {
        self.path
    }

    /// All options with their arguments, such as `-s 2 2 -clamp on`.
    pub fn options(&self) -> &'a str {
        self.options
    }

    /// The arguments of one option, such as `-s`.
    pub fn option(&self, name: &str) -> Option<Vec<&'a str>> {
        let mut words = self.options.split(' ');
        words.find(|word| word.eq_ignore_ascii_case(name))?;
        Some(
            words
                .take_while(|word| !matches!(word.as_bytes(), [b'-', letter, ..] if letter.is_ascii_alphabetic()))
                .collect(),
        )
    }
}

/// A property as text, which is also how a dump stores it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Entry<'a> {
    pub keyword: &'a str,
    pub value: &'a [u8],
    pub options: &'a str,
}

impl<'a> Entry<'a> {
    fn new([keyword, value, options]: [&'a [u8]; 3]) -> Self {
        // Only a damaged dump has other bytes here.
        let text = |bytes| str::from_utf8(bytes).unwrap_or("\u{FFFD}");
        Self { keyword: text(keyword), value, options: text(options) }
    }

    pub fn property(self) -> Property<'a> {
        let mut numbers = str::from_utf8(self.value).unwrap_or("").split(' ').map(|word| word.parse().ok());
        let mut number = || numbers.next().flatten();
        let known = match canonical(self.keyword).1 {
            Meaning::Color => (|| Some(Property::Color([number()?, number()?, number()?])))(),
            Meaning::Number => number().map(Property::Number),
            Meaning::Map => Some(Property::Map(TextureMap { path: self.value, options: self.options })),
            Meaning::Unknown => None,
        };
        known.unwrap_or(Property::Text(self.value))
    }
}

/// A named set of properties. One that is used but never defined has none.
///
/// ```
/// let clay = objrush::Material::new("clay").with_color("Kd", [0.8, 0.5, 0.3]).with_map("map_Kd", "clay.png");
/// assert_eq!(clay.color("Kd"), Some([0.8, 0.5, 0.3]));
/// assert_eq!(clay.map("map_Kd").unwrap().path(), b"clay.png");
/// ```
#[derive(Clone)]
pub struct Material(pub(super) MaterialText);

impl Material {
    /// A material with no properties.
    pub fn new(name: impl Into<Vec<u8>>) -> Self {
        Self::from_parts(&name.into(), b"", [])
    }

    pub(crate) fn from_parts<'a>(name: &[u8], folder: &[u8], entries: impl IntoIterator<Item = Entry<'a>>) -> Self {
        let strings = |entry: Entry<'a>| [entry.keyword.as_bytes(), entry.value, entry.options.as_bytes()];
        Self(MaterialText::own(name, folder, entries.into_iter().flat_map(strings)))
    }

    /// Sets a colour, such as `Kd`.
    pub fn with_color(self, keyword: &str, [red, green, blue]: [f32; 3]) -> Self {
        self.with(keyword, format!("{red} {green} {blue}").into_bytes())
    }

    /// Sets a number, such as `Ns`. Opacity is `d`; `Tr` is only kept.
    pub fn with_number(self, keyword: &str, value: f32) -> Self {
        self.with(keyword, value.to_string().into_bytes())
    }

    /// Sets a texture, such as `map_Kd`.
    pub fn with_map(self, keyword: &str, path: impl Into<Vec<u8>>) -> Self {
        self.with(keyword, path.into())
    }

    /// Adds a texture that does not repeat.
    #[cfg(feature = "web")]
    pub(crate) fn with_clamped_map(self, keyword: &str, path: &str) -> Self {
        let map = Entry { keyword, value: path.as_bytes(), options: "-clamp on" };
        Self::from_parts(self.name(), self.folder(), self.entries().chain([map]))
    }

    pub(crate) fn with(self, keyword: &str, value: Vec<u8>) -> Self {
        let keyword = canonical(keyword).0;
        let others = self.entries().filter(|entry| entry.keyword != keyword);
        Self::from_parts(self.name(), self.folder(), others.chain([Entry { keyword, value: &value, options: "" }]))
    }

    pub(crate) fn renamed(&self, name: &[u8]) -> Self {
        Self::from_parts(name, self.folder(), self.entries())
    }

    pub(crate) fn in_folder(&self, folder: &[u8]) -> Self {
        Self::from_parts(self.name(), folder, self.entries())
    }

    /// The same material with these paths for its [maps](Self::maps), in their order.
    pub(crate) fn with_paths(&self, paths: &[Vec<u8>]) -> Self {
        let mut paths = paths.iter();
        let entries = self.entries().map(|entry| match entry.property() {
            Property::Map(_) => Entry { value: paths.next().map_or(entry.value, |path| path), ..entry },
            _ => entry,
        });
        Self::from_parts(self.name(), self.folder(), entries)
    }

    /// The name, as the file has it.
    pub fn name(&self) -> &[u8] {
        self.0.name()
    }

    /// The folder of its library, relative to the asset folder. Texture paths start from there.
    pub(crate) fn folder(&self) -> &[u8] {
        self.0.folder()
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        self.0.entries().map(Entry::new)
    }

    /// Every property with its keyword, in file order. Known keywords have their usual letter case, and `bump`
    /// stands for `map_bump` too. `d` is the effective opacity.
    pub fn properties(&self) -> impl Iterator<Item = (&str, Property<'_>)> {
        self.entries().map(|entry| (entry.keyword, entry.property()))
    }

    pub(crate) fn maps(&self) -> impl Iterator<Item = TextureMap<'_>> {
        let maps = self.entries().filter(|entry| canonical(entry.keyword).1 == Meaning::Map);
        maps.map(|entry| TextureMap { path: entry.value, options: entry.options })
    }

    /// The property with this keyword, in any letter case.
    pub fn property(&self, keyword: &str) -> Option<Property<'_>> {
        let keyword = if keyword.eq_ignore_ascii_case("map_bump") { "bump" } else { keyword };
        let found = self.0.entries().rfind(|[own, ..]| own.eq_ignore_ascii_case(keyword.as_bytes()))?;
        Some(Entry::new(found).property())
    }

    /// A colour, such as `Kd`.
    pub fn color(&self, keyword: &str) -> Option<[f32; 3]> {
        if let Property::Color(color) = self.property(keyword)? { Some(color) } else { None }
    }

    /// A number, such as `Ns`.
    pub fn number(&self, keyword: &str) -> Option<f32> {
        if let Property::Number(number) = self.property(keyword)? { Some(number) } else { None }
    }

    /// A texture, such as `map_Kd`.
    pub fn map(&self, keyword: &str) -> Option<TextureMap<'_>> {
        if let Property::Map(map) = self.property(keyword)? { Some(map) } else { None }
    }

    /// Whether its faces are drawn from both sides: the property `double_sided 1`, which OBJ8's `ATTR_no_cull` sets.
    pub fn is_double_sided(&self) -> bool {
        self.property(DOUBLE_SIDED) == Some(Property::Text(b"1"))
    }

    /// The opacity below which nothing is drawn, if it is tested instead of blended: the property `alpha_cutoff`, which
    /// OBJ8's `ATTR_no_blend` sets.
    pub fn alpha_cutoff(&self) -> Option<f32> {
        let Property::Text(text) = self.property(ALPHA_CUTOFF)? else { return None };
        str::from_utf8(text).ok()?.parse().ok()
    }

    pub(crate) fn is_x_plane(&self) -> bool {
        self.property(X_PLANE) == Some(Property::Text(b"1"))
    }
}

impl Default for Material {
    fn default() -> Self {
        Self::new("")
    }
}

impl PartialEq for Material {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name() && self.folder() == other.folder() && self.0.entries().eq(other.0.entries())
    }
}

impl Eq for Material {}

impl Hash for Material {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name().hash(state);
        self.folder().hash(state);
        self.0.entries().for_each(|entry| entry.hash(state));
    }
}

impl fmt::Debug for Material {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Material {:?} ", String::from_utf8_lossy(self.name()))?;
        f.debug_map().entries(self.properties()).finish()
    }
}
