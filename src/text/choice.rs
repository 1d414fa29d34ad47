//! The names of enums that users type. Each is listed once, for the command and all the bindings.

use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::printable::quoted;

/// An enum whose values have names. Each such enum also parses from its name, in any letter case, and displays as it.
///
/// ```
/// use objrush::{Choice, Up};
///
/// assert_eq!(Up::ALL.iter().map(|axis| axis.name()).collect::<Vec<_>>(), ["y", "z"]);
/// assert_eq!("Z".parse::<Up>()?, Up::Z);
/// # Ok::<(), objrush::Error>(())
/// ```
pub trait Choice: Copy + Send + Sync + std::str::FromStr<Err = Error> + 'static {
    /// Every value.
    const ALL: &'static [Self];

    /// The value's name, in lower case.
    fn name(self) -> &'static str;
}

/// The value that has this name. The error lists the names.
pub(crate) fn parse<T: Choice>(name: &str) -> Result<T> {
    T::ALL.iter().copied().find(|value| value.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
        let names: Vec<&str> = T::ALL.iter().map(|value| value.name()).collect();
        Error::invalid(format!("{} is not one of {}", quoted(name.as_bytes()), names.join(", ")))
    })
}

/// Makes an enum a [`Choice`]: `choices!(Up { Y = "y", Z = "z" })`. After `else` comes a function that finds the value
/// of any other word that is accepted.
macro_rules! choices {
    ($enum:ident { $($(#[$condition:meta])* $variant:ident = $name:literal),* $(,)? } $(else $other_word:expr)?) => {
        impl $enum {
            /// Every value.
            pub const ALL: &'static [Self] = &[$($(#[$condition])* Self::$variant),*];

            #[doc = concat!("Its name, which is one of these:", $(" `", $name, "`",)* ".")]
            pub fn name(self) -> &'static str {
                match self {
                    $($(#[$condition])* Self::$variant => $name,)*
                }
            }
        }

        impl $crate::text::choice::Choice for $enum {
            const ALL: &'static [Self] = $enum::ALL;

            fn name(self) -> &'static str {
                $enum::name(self)
            }
        }

        impl std::str::FromStr for $enum {
            type Err = $crate::diagnostics::error::Error;

            fn from_str(name: &str) -> std::result::Result<Self, Self::Err> {
                $crate::text::choice::parse(name)$(.or_else(|error| $other_word(name).ok_or(error)))?
            }
        }

        impl std::fmt::Display for $enum {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad($enum::name(*self))
            }
        }
    };
}

pub(crate) use choices;
