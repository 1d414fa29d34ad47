//! Tables of byte strings.

use std::fmt;
use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

use crate::diagnostics::error::{Error, Result, reserve};

/// The distinct names of one [`Label`](crate::Label), in order of first mention. They are bytes, as the file has them.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Names<'a> {
    pub(crate) text: &'a [u8],
    pub(crate) ends: &'a [u64],
}

impl<'a> Names<'a> {
    /// The number of names.
    pub fn len(self) -> usize {
        self.ends.len()
    }

    /// Whether there are none.
    pub fn is_empty(self) -> bool {
        self.ends.is_empty()
    }

    /// The name that a [`Run`](crate::Run) refers to.
    #[inline]
    pub fn get(self, index: usize) -> Option<&'a [u8]> {
        let end = *self.ends.get(index)?;
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        self.text.get(usize::try_from(start).ok()?..usize::try_from(end).ok()?)
    }

    /// All names, in order.
    pub fn iter(self) -> impl ExactSizeIterator<Item = &'a [u8]> {
        (0..self.len()).map(move |index| self.get(index).unwrap_or_default())
    }

    pub(crate) fn is_well_formed(self) -> bool {
        self.ends.is_sorted() && self.ends.last().copied().unwrap_or(0) == self.text.len() as u64
    }
}

impl fmt::Debug for Names<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter().map(String::from_utf8_lossy)).finish()
    }
}

/// An owned list of strings.
#[derive(Clone, Debug, Default)]
pub(crate) struct Strings {
    pub text: Vec<u8>,
    pub ends: Vec<u64>,
}

impl Strings {
    pub fn names(&self) -> Names<'_> {
        Names { text: &self.text, ends: &self.ends }
    }

    pub fn push(&mut self, string: &[u8]) -> Result<()> {
        reserve(&mut self.text, string.len())?;
        reserve(&mut self.ends, 1)?;
        self.text.extend_from_slice(string);
        self.ends.push(self.text.len() as u64);
        Ok(())
    }

    pub fn truncate(&mut self, count: usize) {
        self.ends.truncate(count);
        self.text.truncate(self.ends.last().map_or(0, |&end| end as usize));
    }
}

/// Gives each distinct string an index.
#[derive(Clone, Debug, Default)]
pub(crate) struct Interner {
    strings: Strings,
    table: HashTable<usize>,
    hasher: DefaultHashBuilder,
}

impl Interner {
    pub fn names(&self) -> Names<'_> {
        self.strings.names()
    }

    #[inline]
    pub fn find(&self, name: &[u8]) -> Option<usize> {
        self.table.find(self.hasher.hash_one(name), |&index| self.names().get(index) == Some(name)).copied()
    }

    pub fn intern(&mut self, name: &[u8]) -> Result<usize> {
        if let Some(index) = self.find(name) {
            return Ok(index);
        }
        self.strings.push(name)?;
        let names = self.strings.names();
        let hasher = &self.hasher;
        let hash = |&index: &usize| hasher.hash_one(names.get(index).unwrap_or_default());
        self.table.try_reserve(1, hash).map_err(|_| Error::out_of_memory())?;
        self.table.insert_unique(hasher.hash_one(name), names.len() - 1, hash);
        Ok(names.len() - 1)
    }

    pub fn clear(&mut self) {
        self.strings.truncate(0);
        self.table.clear();
    }

    pub fn into_strings(self) -> Strings {
        self.strings
    }
}
