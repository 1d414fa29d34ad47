//! Finds and reads the files that a model names: material libraries and textures.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::mesh::{Material, Mesh, Property, TextureMap};

/// A path from a model: unquoted, with `\` as `/`.
pub(crate) fn portable(written: &[u8]) -> Vec<u8> {
    let unquoted = match written {
        [b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] => inner,
        _ => written,
    };
    unquoted.iter().map(|&byte| if byte == b'\\' { b'/' } else { byte }).collect()
}

pub(crate) fn to_path(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(bytes).into_owned().into();
}

/// The regular file that a texture path means. Paths are often absolute ones from another machine, so the bare file
/// name is tried too.
pub(crate) fn find_texture(folder: &Path, library_folder: &[u8], written: &[u8]) -> Option<PathBuf> {
    let beside_library = folder.join(to_path(library_folder));
    let path = to_path(&portable(written));
    let names = [Some(path.as_path()), path.file_name().map(Path::new)].into_iter().flatten();
    names.flat_map(|name| [beside_library.join(name), folder.join(name)]).find(|candidate| candidate.is_file())
}

/// The library's folder and the path of every map.
pub(crate) fn named_textures(materials: &[Material]) -> impl Iterator<Item = (&[u8], &[u8])> {
    materials.iter().flat_map(|material| {
        material.properties().filter_map(|(_, property)| match property {
            Property::Map(map) => Some((&material.folder[..], map.path())),
            _ => None,
        })
    })
}

impl Mesh {
    /// The file of one of a material's maps, if it exists: beside the material's library or in the
    /// [asset folder](Self::asset_folder), by its path or else by its bare name.
    pub fn find_texture(&self, material: &Material, map: TextureMap) -> Option<PathBuf> {
        find_texture(self.asset_folder()?, &material.folder, map.path())
    }
}

/// The contents of a regular file of at most `limit` bytes. A pipe or device is never opened, as that could hang.
pub(crate) fn read_regular(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let metadata = std::fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > limit {
        return Err(io::Error::other(format!("it is larger than the limit of {} MiB", limit >> 20)));
    }
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(metadata.len() as usize).map_err(|_| io::ErrorKind::OutOfMemory)?;
    // Special files that claim to be empty can be endless, or block.
    File::open(path)?.take(metadata.len()).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The text without its byte order mark, transcoded if that says UTF-16.
pub(crate) fn decode_text(bytes: Vec<u8>) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    encoding_rs_io::DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(&bytes[..])
        .read_to_end(&mut text)?;
    Ok(text)
}

/// The distinct texture paths, as written, that lead to no file.
pub(crate) fn missing_textures(mesh: &Mesh, document: Option<&crate::formats::obj8::Document>) -> Vec<Vec<u8>> {
    let exists = |folder: &[u8], path: &[u8]| {
        mesh.asset_folder().is_some_and(|assets| find_texture(assets, folder, path).is_some())
    };
    let missing: std::collections::BTreeSet<&[u8]> = match document {
        // X-Plane takes a DDS in place of the PNG that a file names.
        Some(document) => {
            let compressed = |path: &[u8]| [path.strip_suffix(b".png").unwrap_or(path), b".dds"].concat();
            document
                .textures()
                .map(|(_, path)| path)
                .filter(|path| !exists(b"", path) && !exists(b"", &compressed(path)))
                .collect()
        }
        None => {
            let maps: std::collections::BTreeSet<_> = named_textures(mesh.materials()).collect();
            maps.into_iter().filter(|(folder, path)| !exists(folder, path)).map(|(_, path)| path).collect()
        }
    };
    missing.into_iter().map(<[u8]>::to_vec).collect()
}
