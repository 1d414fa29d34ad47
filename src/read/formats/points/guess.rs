//! Names the columns of a file that has no title: by its extension, and by what their values plainly are.

use super::prescan::{ColumnContent, Prescan};
use crate::mesh::format::plain_name;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Meaning {
    Intensity,
    Color,
    Alpha,
    Normal,
}

use Meaning::{Alpha, Color, Intensity, Normal};

/// What may follow a position.
const ORDERS: [&[Meaning]; 15] = [
    &[],
    &[Intensity],
    &[Normal],
    &[Color],
    &[Intensity, Color],
    &[Color, Intensity],
    &[Intensity, Normal],
    &[Normal, Intensity],
    &[Color, Normal],
    &[Normal, Color],
    &[Intensity, Color, Normal],
    &[Intensity, Normal, Color],
    &[Color, Intensity, Normal],
    &[Color, Normal, Intensity],
    &[Normal, Color, Intensity],
];
/// Orders with an opacity. Each fits only where one of [`ORDERS`] does too, and is then preferred.
const ORDERS_WITH_ALPHA: [&[Meaning]; 3] = [&[Color, Alpha], &[Color, Alpha, Normal], &[Normal, Color, Alpha]];

impl Meaning {
    fn names(self) -> &'static [&'static str] {
        match self {
            Intensity => &["intensity"],
            Color => &["r", "g", "b"],
            Alpha => &["alpha"],
            Normal => &["nx", "ny", "nz"],
        }
    }
}

fn width_of(order: &[Meaning]) -> usize {
    order.iter().map(|meaning| meaning.names().len()).sum()
}

/// The extension of a file's name, in lower case and behind any `.gz` or `.zst`.
fn extension(name: &str) -> String {
    plain_name(name).rsplit_once('.').map_or("", |(_, extension)| extension).to_owned()
}

pub(super) struct Guess {
    /// One for each column. It is empty for a column that has no meaning.
    pub names: Vec<String>,
    /// Whether every column of numbers has a meaning.
    pub is_complete: bool,
    /// Why the first three columns of numbers may not be x, y and z. The names are then only a suggestion.
    pub doubt: Option<&'static str>,
}

struct NumericColumns<'a> {
    prescan: &'a Prescan<'a>,
    /// The columns that hold numbers.
    numeric: &'a [usize],
}

pub(super) fn guess(prescan: &Prescan, numeric: &[usize], file_name: &str) -> Guess {
    let sample = NumericColumns { prescan, numeric };
    let extension = extension(file_name);
    let is_pts = extension == "pts" || prescan.syntax.first_count.is_some();
    let stated: Option<&[Meaning]> = match (extension.as_str(), numeric.len()) {
        ("xyzrgb", 6) => Some(&[Color]),
        ("xyzn", 6) => Some(&[Normal]),
        ("xyzi", 4) => Some(&[Intensity]),
        ("pts", 6) if sample.is_color(3) && sample.is_whole(3) => Some(&[Color]),
        (_, 7) if is_pts && sample.is_color(4) && !sample.fits(&[Color, Alpha], 3) => Some(&[Intensity, Color]),
        _ => None,
    };
    let starts_with_position = prescan.syntax.first_count.is_some() || (stated.is_some() && extension != "pts");
    let (leading, doubt) = match sample.doubt() {
        Some((leading, doubt)) if !starts_with_position => (leading, Some(doubt)),
        _ => (0, None),
    };
    let order = stated.filter(|_| leading == 0).or_else(|| sample.only_order(leading + 3));
    let rest = order.into_iter().flatten().flat_map(|meaning| meaning.names());
    let mut names = vec![String::new(); prescan.columns.len()];
    for (&column, &name) in numeric[leading..].iter().zip(["x", "y", "z"].iter().chain(rest)) {
        names[column] = name.into();
    }
    Guess { names, is_complete: order.is_some(), doubt }
}

impl NumericColumns<'_> {
    /// The finite values of a column. `place` counts only the columns of numbers.
    fn values(&self, place: usize) -> impl Iterator<Item = f64> {
        self.prescan.values(self.numeric[place]).filter(|value| value.is_finite())
    }

    fn channels(&self, first: usize) -> impl Iterator<Item = f64> {
        (first..first + 3).flat_map(|place| self.values(place))
    }

    fn is_whole(&self, first: usize) -> bool {
        self.channels(first).all(|value| value.fract() == 0.0)
    }

    /// Whether the three columns from `first` on have unit length. Zeros and NaN are allowed, as they stand for a
    /// normal that could not be estimated.
    fn is_normal(&self, first: usize) -> bool {
        let [x, y, z] = [0, 1, 2].map(|axis| self.prescan.values(self.numeric[first + axis]));
        let lengths = x.zip(y).zip(z).map(|((x, y), z)| (x * x + y * y + z * z).sqrt());
        let mut given = lengths.filter(|&length| length > 0.0).peekable();
        given.peek().is_some() && given.all(|length| (length - 1.0).abs() < 0.02)
    }

    fn is_color(&self, first: usize) -> bool {
        let stay_within = |most: f64| self.channels(first).all(|value| (0.0..=most).contains(&value));
        // One column of 16 bits beside two small ones is an intensity.
        let all_have_16_bits = (first..first + 3).all(|place| self.values(place).any(|value| value > 255.0));
        stay_within(1.0) || (self.is_whole(first) && stay_within(if all_have_16_bits { 65535.0 } else { 255.0 }))
    }

    fn fits(&self, order: &[Meaning], mut first: usize) -> bool {
        if first + width_of(order) != self.numeric.len() {
            return false;
        }
        order.iter().all(|&meaning| {
            let place = first;
            first += meaning.names().len();
            let is_opaque = |place: usize| self.values(place).all(|value| value == 255.0);
            match meaning {
                Intensity => true,
                Normal => self.is_normal(place),
                Color => self.is_color(place) && !self.is_normal(place),
                // A blue that is always 255 would be odd, unless there are few rows or all are white.
                Alpha => is_opaque(place) && !is_opaque(place - 1) && self.prescan.rows.len() > 2,
            }
        })
    }

    /// What the columns from `first` on are, if just one order fits them.
    fn only_order(&self, first: usize) -> Option<&'static [Meaning]> {
        let with_alpha = ORDERS_WITH_ALPHA.into_iter().find(|order| self.fits(order, first));
        let mut fitting = ORDERS.into_iter().filter(|order| self.fits(order, first));
        with_alpha.or_else(|| fitting.next().filter(|_| fitting.next().is_none()))
    }

    /// How many columns of numbers seem to precede the position, and why that is not certain.
    fn doubt(&self) -> Option<(usize, &'static str)> {
        let Self { prescan, numeric } = self;
        let always_reaches = |place: usize, size: f64| self.values(place).map(f64::abs).reduce(f64::min) >= Some(size);
        let is_named = prescan.columns[..numeric[0]].contains(&ColumnContent::Words);
        if is_named && always_reaches(0, 1000.0) && always_reaches(1, 1000.0) && !prescan.counts_up(numeric[0]) {
            return Some((0, "after the name of a point, easting and northing could be either way round"));
        }
        let has_no_spare_column = numeric.len() == 3 || self.fits(&[Normal], 3) || self.fits(&[Color], 3);
        if has_no_spare_column {
            return None;
        }
        if prescan.counts_up(numeric[0]) {
            return Some((1, "the first column counts the rows"));
        }
        let leading = numeric.iter().take_while(|&&column| prescan.has_only_digits(column)).count();
        let have_fractions = |first: usize| {
            first + 3 <= numeric.len() && numeric[first..first + 3].iter().all(|&own| !prescan.has_only_digits(own))
        };
        if (1..=2).contains(&leading) && have_fractions(leading) && prescan.rows.len() > 1 {
            return Some((leading, "whole numbers come before three columns with decimals"));
        }
        if always_reaches(0, 1e8) && !always_reaches(1, 1e7) {
            return Some((1, "the first column is as large as a time"));
        }
        None
    }
}
