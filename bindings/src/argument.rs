//! Checks a value that comes from another language. Each complaint uses the name that the user gave the value.

use std::fmt;
use std::str::FromStr;

use objrush::{Choice, Crs};
use serde_json::Value;

/// Why an argument cannot be used. The text names it.
#[derive(Debug)]
pub enum Refusal {
    /// Its name is unknown, or it is of the wrong type.
    Type(String),
    /// It has the right type, but a value that is not allowed.
    Value(String),
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Type(text) | Self::Value(text)) = self;
        f.write_str(text)
    }
}

/// The key of the JSON object that [`Argument::foreign`] makes. No user's key starts with a NUL.
const FOREIGN: &str = "\0foreign";

/// The word that leaves a choice to the library.
pub(crate) const AUTO: &str = "auto";

/// The names of all the values of one of the library's enums.
pub fn names<T: Choice>() -> Vec<&'static str> {
    T::ALL.iter().map(|value| value.name()).collect()
}

pub(crate) fn names_with_auto<T: Choice>() -> Vec<&'static str> {
    [vec![AUTO], names::<T>()].concat()
}

type Result<T> = std::result::Result<T, Refusal>;

/// A value as JSON, with its name. Each method converts it, or refuses it by that name.
#[derive(Clone, Copy)]
pub struct Argument<'n, 'v> {
    name: &'n str,
    pub value: &'v Value,
}

impl<'n, 'v> Argument<'n, 'v> {
    pub fn new(name: &'n str, value: &'v Value) -> Self {
        Self { name, value }
    }

    /// Stands for a value that JSON has no form for, and that is shown as `text`.
    pub fn foreign(text: &str) -> Value {
        Value::from_iter([(FOREIGN, text)])
    }

    pub fn wrong_type(self, wanted: &str) -> Refusal {
        Refusal::Type(self.complaint(wanted))
    }

    pub fn wrong_value(self, wanted: &str) -> Refusal {
        Refusal::Value(self.complaint(wanted))
    }

    /// Refuses a keyword that needs a Cargo feature which is off.
    pub fn needs_feature(self, feature: &str) -> Refusal {
        Refusal::Type(format!("there is no option {} here: this build lacks the feature `{feature}`", self.name))
    }

    fn complaint(self, wanted: &str) -> String {
        let shown = self.value[FOREIGN].as_str().map_or_else(|| self.value.to_string(), str::to_owned);
        format!("{} must be {wanted}, not {shown:.80}", self.name)
    }

    pub fn flag(self) -> Result<bool> {
        self.value.as_bool().ok_or_else(|| self.wrong_type("true or false"))
    }

    pub fn count<T: TryFrom<u64>>(self) -> Result<T> {
        match self.value.as_u64().map(T::try_from) {
            Some(Ok(count)) => Ok(count),
            Some(Err(_)) => Err(self.wrong_value("smaller")),
            None if self.value.is_i64() => Err(self.wrong_value("0 or more")),
            None => Err(self.wrong_type("a whole number")),
        }
    }

    pub fn number(self) -> Result<f64> {
        self.value.as_f64().ok_or_else(|| self.wrong_type("a finite number"))
    }

    pub fn numbers<const N: usize>(self) -> Result<[f64; N]> {
        let numbers = self.value.as_array().and_then(|list| list.iter().map(Value::as_f64).collect::<Option<Vec<_>>>());
        numbers.and_then(|list| list.try_into().ok()).ok_or_else(|| self.wrong_value(&format!("{N} finite numbers")))
    }

    pub fn text(self) -> Result<&'v str> {
        self.value.as_str().ok_or_else(|| self.wrong_type("a string"))
    }

    /// A coordinate system, as text or as the number of an EPSG code.
    pub fn crs(self) -> Result<Crs> {
        let text = if self.value.is_u64() { format!("EPSG:{}", self.value) } else { self.text()?.to_owned() };
        text.parse().map_err(|_| self.wrong_value("a code such as EPSG:32632, WKT, or a PROJ string"))
    }

    /// Text without a line break, which would start a new statement in an output.
    pub fn line(self) -> Result<&'v str> {
        let text = self.text()?;
        if text.contains(['\n', '\r']) {
            return Err(self.wrong_value("one line"));
        }
        Ok(text)
    }

    pub fn list(self) -> Result<impl Iterator<Item = Self>> {
        let items = self.value.as_array().ok_or_else(|| self.wrong_type("a list"))?;
        Ok(items.iter().map(move |value| Self { value, ..self }))
    }

    pub fn table(self) -> Result<impl Iterator<Item = (&'v str, Self)>> {
        let members = self.value.as_object().filter(|members| !members.contains_key(FOREIGN));
        let members = members.ok_or_else(|| self.wrong_type("a table of values by name"))?;
        Ok(members.iter().map(move |(key, value)| (key.as_str(), Self { value, ..self })))
    }

    /// A string, or else the value's JSON, so that a number stands for its digits.
    fn word(self) -> String {
        self.value.as_str().map_or_else(|| self.value.to_string(), str::to_owned)
    }

    pub fn parsed<T: FromStr>(self, wanted: &str) -> Result<T> {
        self.word().parse().map_err(|_| self.wrong_value(wanted))
    }

    /// The value of one of the library's enums, by its name.
    pub fn named<T: Choice>(self) -> Result<T> {
        self.parsed(&format!("one of {}", names::<T>().join(", ")))
    }

    /// Like [`named`](Self::named), and `None` for the word `auto`.
    pub fn named_or_auto<T: Choice>(self) -> Result<Option<T>> {
        if self.value == AUTO {
            return Ok(None);
        }
        self.parsed(&format!("one of {}", names_with_auto::<T>().join(", "))).map(Some)
    }

    /// The meaning of one of these words.
    pub fn choice<T: Copy>(self, choices: &[(&str, T)]) -> Result<T> {
        let word = self.word();
        let chosen = choices.iter().find(|choice| choice.0 == word).map(|choice| choice.1);
        let words = || choices.iter().map(|choice| choice.0).collect::<Vec<_>>().join(", ");
        chosen.ok_or_else(|| self.wrong_value(&format!("one of {}", words())))
    }
}
