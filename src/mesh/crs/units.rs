//! Units of length. GeoTIFF keys often pair the code of a system in metres with a key that says feet.

use super::{Crs, registered_proj_string};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LengthUnit {
    Metre,
    Foot,
    SurveyFoot,
}

impl LengthUnit {
    const ALL: [Self; 3] = [Self::Metre, Self::Foot, Self::SurveyFoot];

    pub fn from_epsg(code: u16) -> Option<Self> {
        Self::ALL.get(usize::from(code.checked_sub(9001)?)).copied()
    }

    /// The unit of the vertical system with this EPSG code.
    pub(super) fn of_heights(code: u32) -> Self {
        match code {
            5702 | 6130 | 6360 | 9721 | 9722 | 9723 => Self::SurveyFoot,
            5754 | 6131 | 6132 | 8050 | 8052 | 8228 => Self::Foot,
            _ => Self::Metre,
        }
    }

    #[cfg(feature = "web")]
    pub(super) fn metres(self) -> f64 {
        [1.0, 0.3048, 1200.0 / 3937.0][self as usize]
    }

    fn proj_name(self) -> &'static str {
        ["m", "ft", "us-ft"][self as usize]
    }
}

/// The codes of heights above NAVD88 in each unit.
const NAVD88: [u32; 3] = [5703, 8228, 6360];

impl Crs {
    /// The system of these codes. If it has other units than those given, no code names it, so it is a PROJ string.
    pub(crate) fn in_units(
        horizontal: u32,
        unit: Option<LengthUnit>,
        vertical: Option<u32>,
        vertical_unit: Option<LengthUnit>,
    ) -> Self {
        let vertical = match vertical_unit {
            Some(unit) if vertical.is_some_and(|code| NAVD88.contains(&code)) => Some(NAVD88[unit as usize]),
            _ => vertical,
        };
        let by_codes = Self::from_codes(horizontal, vertical);
        let Some(definition) = registered_proj_string(horizontal) else { return by_codes };
        let words = || definition.split_whitespace();
        let named = words().find_map(|word| word.strip_prefix("+units=")).unwrap_or("m");
        let Some(own_unit) = LengthUnit::ALL.into_iter().find(|unit| unit.proj_name() == named) else {
            return by_codes;
        };
        let unit = unit.unwrap_or(own_unit);
        let own_vertical_unit = vertical.map_or(unit, LengthUnit::of_heights);
        let vertical_unit = vertical_unit.unwrap_or(own_vertical_unit);
        if unit == own_unit && vertical_unit == own_vertical_unit {
            return by_codes;
        }
        let others: Vec<&str> = words().filter(|word| !word.starts_with("+units=")).collect();
        Self(format!("{} +units={} +vunits={}", others.join(" "), unit.proj_name(), vertical_unit.proj_name()).into())
    }
}
