//! The point that is subtracted from positions, so that f32 keeps their fine detail.

/// What to subtract from every finite position, in f64, before it is rounded to f32.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Origin {
    /// The first finite position, rounded to thousands; or nothing if its coordinates are all below 10,000.
    Auto,
    /// This point.
    At([f64; 3]),
}

impl Origin {
    /// The point for a mesh whose first finite position is `first`.
    pub(crate) fn resolve(self, first: Option<[f64; 3]>) -> Option<[f64; 3]> {
        match self {
            Self::At(point) => Some(point),
            Self::Auto => first
                .filter(|first| first.iter().any(|coordinate| coordinate.abs() >= 1e4))
                .map(|first| first.map(|coordinate| (coordinate / 1e3).round() * 1e3 + 0.0)),
        }
    }
}

/// A position that is not finite is left as written, so that it reads the same before the origin is known.
#[inline(always)]
pub(crate) fn shifted(position: [f64; 3], origin: [f64; 3]) -> [f64; 3] {
    if is_finite(position) { [0, 1, 2].map(|axis| position[axis] - origin[axis]) } else { position }
}

#[inline(always)]
pub(crate) fn is_finite(position: [f64; 3]) -> bool {
    position[0].is_finite() & position[1].is_finite() & position[2].is_finite()
}

/// The point of a comment that this crate's writers leave: `origin X,Y,Z`.
pub(crate) fn recorded(comment: &[u8]) -> Option<[f64; 3]> {
    parse(str::from_utf8(comment).ok()?.trim().strip_prefix("origin ")?)
}

/// Three finite numbers with commas between them.
pub(crate) fn parse(text: &str) -> Option<[f64; 3]> {
    let numbers: Option<Vec<f64>> = text.split(',').map(|number| number.parse().ok()).collect();
    numbers?.try_into().ok().filter(|&point| is_finite(point))
}
