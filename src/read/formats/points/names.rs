//! The names that programs give the columns of a position, a colour and a normal.

/// In each pattern, `?` stands for `x`, `y` and `z`, and `#` for 0, 1 and 2. The first that a title has is taken.
/// `Points:0` is ParaView's, `Points_m_XYZ:0` LidarView's, and `X1 (m)` Ouster's first return.
const POSITIONS: [&str; 16] = [
    "points#",
    "?",
    "?1",
    "point#",
    "pointsmxyz#",
    "coordinates#",
    "point?",
    "points?",
    "position?",
    "pos?",
    "coord?",
    "?coord",
    "?coordinate",
    "?pos",
    "?position",
    "?location",
];
const NORMALS: [&str; 5] = ["n?", "normal?", "normals#", "normal#", "?normal"];
const COLORS: [[&str; 3]; 3] = [["r", "g", "b"], ["red", "green", "blue"], ["rf", "gf", "bf"]];
const NUMBERED_COLORS: [&str; 4] = ["rgb#", "rgba#", "colors#", "color#"];
const ALPHAS: [&str; 6] = ["a", "alpha", "af", "rgba3", "colors3", "color3"];
/// Projected coordinates come before degrees, since they have the unit of the height.
const HORIZONTAL_PAIRS: [[&str; 2]; 8] = [
    ["x", "y"],
    ["easting", "northing"],
    ["east", "north"],
    ["e", "n"],
    ["longitude", "latitude"],
    ["lon", "lat"],
    ["long", "lat"],
    ["lng", "lat"],
];
const HEIGHTS: [&str; 10] =
    ["z", "elevation", "height", "altitude", "elev", "ele", "alt", "h", "ellipsoidalheight", "ellipsoidheight"];
const UNITS: [&str; 10] = ["m", "mm", "cm", "ft", "meters", "metres", "feet", "deg", "degrees", "dd"];

pub(super) fn is_unit(word: &str) -> bool {
    UNITS.contains(&word)
}

/// A name without its unit, its punctuation and its letter case.
fn key(name: &str) -> String {
    let bare = name.split(['(', '[']).next().unwrap_or(name).to_lowercase();
    let mut words: Vec<&str> = bare.split(|own: char| !own.is_alphanumeric()).filter(|own| !own.is_empty()).collect();
    if words.len() > 1 && words.last().is_some_and(|last| is_unit(last)) {
        words.pop();
    }
    words.concat()
}

fn expand(pattern: &str) -> [String; 3] {
    [("x", "0"), ("y", "1"), ("z", "2")].map(|(axis, number)| pattern.replace('?', axis).replace('#', number))
}

/// The names of a table's columns, ready for comparison.
pub(super) struct ColumnNames(Vec<String>);

impl ColumnNames {
    pub fn new(names: &[String]) -> Self {
        Self(names.iter().map(|name| key(name)).collect())
    }

    fn column(&self, key: &str) -> Option<u16> {
        self.0.iter().position(|own| own == key).map(|column| column as u16)
    }

    fn triple(&self, [x, y, z]: [impl AsRef<str>; 3]) -> Option<[u16; 3]> {
        Some([self.column(x.as_ref())?, self.column(y.as_ref())?, self.column(z.as_ref())?])
    }

    fn first_of(&self, patterns: &[&str]) -> Option<[u16; 3]> {
        patterns.iter().find_map(|pattern| self.triple(expand(pattern)))
    }

    /// The columns of x and y.
    pub fn horizontal(&self) -> Option<[u16; 2]> {
        HORIZONTAL_PAIRS.iter().find_map(|[x, y]| Some([self.column(x)?, self.column(y)?]))
    }

    pub fn position(&self) -> Option<[u16; 3]> {
        self.first_of(&POSITIONS).or_else(|| {
            let [x, y] = self.horizontal()?;
            Some([x, y, HEIGHTS.iter().find_map(|height| self.column(height))?])
        })
    }

    pub fn normal(&self) -> Option<[u16; 3]> {
        self.first_of(&NORMALS)
    }

    pub fn color(&self) -> Option<[u16; 3]> {
        COLORS.into_iter().find_map(|names| self.triple(names)).or_else(|| self.first_of(&NUMBERED_COLORS))
    }

    /// Only the column after the colour can be its opacity: `A` could be anything.
    pub fn alpha(&self) -> Option<u16> {
        let after = self.color()?[2] + 1;
        self.0.get(usize::from(after)).is_some_and(|own| ALPHAS.contains(&own.as_str())).then_some(after)
    }

    /// The columns that have one of these meanings.
    pub fn known(&self) -> Vec<usize> {
        let triples = [self.position(), self.normal(), self.color()].into_iter().flatten().flatten();
        triples.chain(self.alpha()).map(usize::from).collect()
    }
}
