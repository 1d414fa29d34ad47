//! A value from another language, under the name that its user gave it.

use std::fmt;
use std::str::FromStr;

use serde_json::Value;

/// Why an argument cannot be used. The text names it.
#[derive(Debug)]
pub enum Refusal {
    /// Its name is unknown, or it is of the wrong type.
    Type(String),
    /// It is of the right type.
    Value(String),
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Type(text) | Self::Value(text)) = self;
        f.write_str(text)
    }
}

const FOREIGN: &str = "\0foreign";

type Result<T> = std::result::Result<T, Refusal>;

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

    /// Text that can stand in a statement of a file.
    pub fn line(self) -> Result<&'v str> {
        Some(self.text()?).filter(|text| !text.contains(['\n', '\r'])).ok_or_else(|| self.wrong_value("one line"))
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

    /// The meaning of one of these words.
    pub fn choice<T: Copy>(self, choices: &[(&str, T)]) -> Result<T> {
        let word = self.word();
        let chosen = choices.iter().find(|choice| choice.0 == word).map(|choice| choice.1);
        let words = || choices.iter().map(|choice| choice.0).collect::<Vec<_>>().join(", ");
        chosen.ok_or_else(|| self.wrong_value(&format!("one of {}", words())))
    }
}
