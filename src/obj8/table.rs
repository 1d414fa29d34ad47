//! A table that is shared until it is changed.

use std::fmt;
use std::ops::Deref;

use bytemuck::{Pod, cast_slice};

use crate::exec::storage::bytes::Bytes;

/// The rows of a table. It reads as a slice, and becomes a `Vec` when it is first changed.
#[derive(Clone)]
pub struct Table<T>(Rows<T>);

#[derive(Clone)]
enum Rows<T> {
    Shared(Bytes),
    Owned(Vec<T>),
}

impl<T: Pod> Table<T> {
    pub(crate) fn shared(bytes: Bytes) -> Self {
        Self(Rows::Shared(bytes))
    }

    /// The rows, to change. The first call on a table that was read from a file copies it.
    pub fn to_mut(&mut self) -> &mut Vec<T> {
        if let Rows::Shared(bytes) = &self.0 {
            self.0 = Rows::Owned(bytes.cast().to_vec());
        }
        match &mut self.0 {
            Rows::Owned(rows) => rows,
            Rows::Shared(_) => unreachable!("it was copied above"),
        }
    }
}

impl<T: Pod> Deref for Table<T> {
    type Target = [T];
    fn deref(&self) -> &[T] {
        match &self.0 {
            Rows::Shared(bytes) => bytes.cast(),
            Rows::Owned(rows) => rows,
        }
    }
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T> From<Vec<T>> for Table<T> {
    fn from(rows: Vec<T>) -> Self {
        Self(Rows::Owned(rows))
    }
}

/// Rows are compared bit for bit.
impl<T: Pod> PartialEq for Table<T> {
    fn eq(&self, other: &Self) -> bool {
        cast_slice::<T, u8>(self) == cast_slice::<T, u8>(other)
    }
}

impl<T: Pod> fmt::Debug for Table<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Table({} rows)", self.len())
    }
}
