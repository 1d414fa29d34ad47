//! Materials as the arrays that a mesh keeps them in.

use super::material::{Entry, Material};
use super::names::{Names, Strings};
use crate::diagnostics::error::{Error, Result};

/// The materials as strings, and where each one's strings end: its folder, then keyword, value and options for each
/// property. A material with nothing to say has no strings.
pub(crate) fn encode(materials: &[Material]) -> Result<(Strings, Vec<u64>)> {
    let (mut strings, mut ends) = (Strings::default(), Vec::with_capacity(materials.len()));
    for material in materials {
        if !material.folder.is_empty() || !material.entries.is_empty() {
            strings.push(&material.folder)?;
        }
        for Entry { keyword, value, options } in &material.entries {
            [keyword.as_bytes(), value, options.as_bytes()].into_iter().try_for_each(|string| strings.push(string))?;
        }
        ends.push(strings.ends.len() as u64);
    }
    Ok((strings, ends))
}

pub(crate) fn decode(names: Names, strings: Names, ends: &[u64]) -> Result<Vec<Material>> {
    let in_step = ends.len() == names.len() && ends.last().copied().unwrap_or(0) == strings.len() as u64;
    if !(in_step && ends.is_sorted() && strings.is_well_formed()) {
        return Err(Error::corrupt("the material arrays do not agree"));
    }
    let (mut strings, mut start) = (strings.iter(), 0);
    let decode_one = |(name, &end): (&[u8], &u64)| {
        let own: Vec<&[u8]> = strings.by_ref().take((end - start) as usize).collect();
        start = end;
        let Some((folder, properties)) = own.split_first() else { return Ok(Material::new(name)) };
        let (properties, []) = properties.as_chunks() else {
            return Err(Error::corrupt("a material's property is incomplete"));
        };
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let entries = properties.iter().map(|[keyword, value, options]| Entry {
            keyword: text(keyword),
            value: value.to_vec(),
            options: text(options),
        });
        Ok(Material { name: name.to_vec(), folder: folder.to_vec(), entries: entries.collect() })
    };
    names.iter().zip(ends).map(decode_one).collect()
}
