//! Materials as the arrays that a mesh keeps them in.
//!
//! A material is a name and some strings: its folder, then keyword, value and options for each property. One with
//! no folder and no properties has no strings. A loaded material only points into the arrays, since there can be a million.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;

use super::Mesh;
use super::material::Material;
use super::names::{Names, Strings};
use super::schema::{ArrayId, Label};
use crate::diagnostics::error::{Error, Result, reserve};
use crate::exec::Context;
use crate::exec::storage::block::Buffer;
use crate::exec::storage::bytes::Bytes;

pub(super) struct MaterialTable {
    names: Bytes,
    name_ends: Bytes,
    strings: Bytes,
    string_ends: Bytes,
    /// Where each material's strings end.
    ends: Bytes,
}

/// Where a material's name and strings are.
#[derive(Clone)]
pub(super) enum MaterialText {
    /// The name comes first.
    Own(Box<Strings>),
    Shared(Arc<MaterialTable>, usize),
}

fn own_strings<'a>(name: &[u8], folder: &[u8], entries: impl Iterator<Item = &'a [u8]>) -> Strings {
    let mut strings = Strings::default();
    let mut push = |string: &[u8]| {
        strings.text.extend_from_slice(string);
        strings.ends.push(strings.text.len() as u64);
    };
    push(name);
    push(folder);
    entries.for_each(push);
    strings
}

impl MaterialText {
    pub fn own<'a>(name: &[u8], folder: &[u8], entries: impl Iterator<Item = &'a [u8]>) -> Self {
        Self::Own(Box::new(own_strings(name, folder, entries)))
    }

    pub fn name(&self) -> &[u8] {
        let name = match self {
            Self::Own(strings) => strings.names().get(0),
            Self::Shared(table, index) => Names { text: &table.names, ends: table.name_ends.cast() }.get(*index),
        };
        name.unwrap_or_default()
    }

    fn strings(&self) -> (Names<'_>, Range<usize>) {
        match self {
            Self::Own(strings) => (strings.names(), 1..strings.ends.len()),
            Self::Shared(table, index) => {
                let ends: &[u64] = table.ends.cast();
                let start = index.checked_sub(1).map_or(0, |before| ends[before]);
                (Names { text: &table.strings, ends: table.string_ends.cast() }, start as usize..ends[*index] as usize)
            }
        }
    }

    pub fn folder(&self) -> &[u8] {
        let (strings, mut own) = self.strings();
        own.next().and_then(|first| strings.get(first)).unwrap_or_default()
    }

    /// The keyword, value and options of each property.
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = [&[u8]; 3]> {
        let (strings, own) = self.strings();
        let entry = move |first: usize| [0, 1, 2].map(|part| strings.get(first + part).unwrap_or_default());
        (own.start + 1..own.end).step_by(3).map(entry)
    }
}

impl MaterialTable {
    fn into_materials(self) -> Result<Vec<Material>> {
        let count = self.ends.cast::<u64>().len();
        let table = Arc::new(self);
        let mut materials = Vec::new();
        reserve(&mut materials, count)?;
        materials.extend((0..count).map(|index| Material(MaterialText::Shared(table.clone(), index))));
        Ok(materials)
    }
}

/// The materials' strings, and where each one's strings end.
pub(crate) fn encode(materials: &[Material]) -> Result<(Strings, Vec<u64>)> {
    let mut strings = Strings::default();
    let mut ends = Vec::with_capacity(materials.len());
    for Material(text) in materials {
        if !text.folder().is_empty() || text.entries().next().is_some() {
            strings.push(text.folder())?;
        }
        text.entries().flatten().try_for_each(|string| strings.push(string))?;
        ends.push(strings.ends.len() as u64);
    }
    Ok((strings, ends))
}

/// One material by itself: its name, its folder, then its properties.
pub(crate) fn encode_one(Material(text): &Material) -> Strings {
    own_strings(text.name(), text.folder(), text.entries().flatten())
}

pub(crate) fn decode_one(strings: Names) -> Result<Material> {
    if !strings.is_well_formed() || strings.len() % 3 != 2 {
        return Err(Error::corrupt("the arrays of the implied material do not agree"));
    }
    Ok(Material(MaterialText::Own(Box::new(Strings { text: strings.text.to_vec(), ends: strings.ends.to_vec() }))))
}

pub(crate) fn decode(names: Names, strings: Names, ends: &[u64], context: &Context) -> Result<Vec<Material>> {
    let in_step = ends.len() == names.len() && ends.last().copied().unwrap_or(0) == strings.len() as u64;
    if !(in_step && ends.is_sorted() && strings.is_well_formed()) {
        return Err(Error::corrupt("the material arrays do not agree"));
    }
    let starts = [0].iter().chain(ends);
    if starts.zip(ends).any(|(start, end)| end > start && (end - start) % 3 != 1) {
        return Err(Error::corrupt("a material's property is incomplete"));
    }
    let table = MaterialTable {
        names: copied(names.text, context)?,
        name_ends: copied(names.ends, context)?,
        strings: copied(strings.text, context)?,
        string_ends: copied(strings.ends, context)?,
        ends: copied(ends, context)?,
    };
    table.into_materials()
}

/// A large array goes to a temporary file, which the system can page out, if one can be made.
fn zeroed<T: Pod>(length: usize, context: &Context) -> Result<Buffer<T>> {
    let is_large = (length * size_of::<T>()) as u64 > context.budget.held_blocks();
    let folder = context.scratch_folder().filter(|_| is_large);
    Buffer::zeroed(length, folder.as_deref()).or_else(|_| Buffer::zeroed(length, None))
}

fn copied<T: Pod>(items: &[T], context: &Context) -> Result<Bytes> {
    let mut copy = zeroed(items.len(), context)?;
    copy.copy_from_slice(items);
    Ok(copy.into_bytes())
}

impl Mesh {
    /// Defines the materials whose names the mesh has. `strings_of(index)` gives the strings of each.
    pub(crate) fn define_materials<'a, I: Iterator<Item = &'a [u8]>>(
        &mut self,
        context: &Context,
        strings_of: impl Fn(usize) -> I,
    ) -> Result<()> {
        let count = self.names(Label::Material).len();
        let mut total_strings = 0;
        let mut total_bytes = 0;
        for string in (0..count).flat_map(&strings_of) {
            total_strings += 1;
            total_bytes += string.len();
        }
        let mut text = zeroed::<u8>(total_bytes, context)?;
        let mut string_ends = zeroed::<u64>(total_strings, context)?;
        let mut ends = zeroed::<u64>(count, context)?;
        let mut strings = 0;
        let mut bytes = 0;
        for (index, end) in ends.iter_mut().enumerate() {
            for string in strings_of(index) {
                text[bytes..][..string.len()].copy_from_slice(string);
                bytes += string.len();
                string_ends[strings] = bytes as u64;
                strings += 1;
            }
            *end = strings as u64;
        }
        let table = MaterialTable {
            names: self.arrays[ArrayId::Names(Label::Material)].clone(),
            name_ends: self.arrays[ArrayId::NameEnds(Label::Material)].clone(),
            strings: text.into_bytes(),
            string_ends: string_ends.into_bytes(),
            ends: ends.into_bytes(),
        };
        self.arrays[ArrayId::MaterialText] = table.strings.clone();
        self.arrays[ArrayId::MaterialTextEnds] = table.string_ends.clone();
        self.arrays[ArrayId::MaterialEnds] = table.ends.clone();
        self.materials = Arc::new(table.into_materials()?);
        Ok(())
    }
}
