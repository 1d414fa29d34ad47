//! Gives each image that a material uses a path. An image inside the file gets a name, under which it is found later.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

use super::buffers::{LoadedBuffers, path_of};
use super::schema::{Gltf, TextureEntry};
use super::{Checked, checked, damaged, entry, plain_name};
use crate::assets::clean::ImageFormat;
use crate::diagnostics::error::{Error, Result};
use crate::exec::storage::bytes::Bytes;

const LONGEST_STEM: usize = 100;
/// The extensions that give a texture another image, those whose images can be decoded first.
const OTHER_SOURCES: [&str; 4] = ["EXT_texture_webp", "MSFT_texture_dds", "KHR_texture_basisu", "EXT_texture_avif"];

pub(super) struct ImagePaths {
    pub embedded: BTreeMap<PathBuf, Bytes>,
    paths: HashMap<usize, Checked<Vec<u8>>>,
    /// The names in use, in lower case.
    taken: HashSet<String>,
    viewed_bytes: u64,
}

fn extension(image: &[u8]) -> &'static str {
    match ImageFormat::of(&image[..image.len().min(32)]) {
        _ if image.starts_with(b"\xABKTX") => "ktx2",
        _ if image.get(4..11) == Some(b"ftypavi") => "avif",
        Some(format) => format.extensions()[0],
        None => "dat",
    }
}

impl ImagePaths {
    pub fn new(gltf: &Gltf) -> Self {
        let beside = gltf.images.iter().filter_map(|image| path_of(&image.uri));
        let file_name = |path: Vec<u8>| {
            let path = percent_encoding::percent_decode(&path).decode_utf8_lossy().to_lowercase();
            path.rsplit(['/', '\\']).next().unwrap_or_default().to_owned()
        };
        Self {
            embedded: BTreeMap::new(),
            paths: HashMap::new(),
            taken: beside.map(file_name).collect(),
            viewed_bytes: 0,
        }
    }

    pub fn of_texture(&mut self, texture: &TextureEntry, buffers: &mut LoadedBuffers) -> Result<Vec<u8>> {
        let other = || OTHER_SOURCES.iter().find_map(|&name| texture.extensions.get(name)?.source);
        let index = texture.source.or_else(other).ok_or_else(|| damaged("it has no image"))?.0;
        if !self.paths.contains_key(&index) {
            let path = checked(self.of_image(index, buffers))?;
            self.paths.insert(index, path);
        }
        self.paths[&index].clone().map_err(damaged)
    }

    fn of_image(&mut self, index: usize, buffers: &mut LoadedBuffers) -> Result<Vec<u8>> {
        let image = entry(&buffers.gltf.images, "images", index)?;
        let contents = match (image.buffer_view, path_of(&image.uri)) {
            (Some(view), _) => self.of_view(view.0, buffers)?,
            (None, Some(path)) => return Ok(path),
            (None, None) if image.uri.is_empty() => return Err(damaged(format!("`images[{index}]` has no data"))),
            (None, None) => buffers.decode_data(&image.uri, &format!("images[{index}]"))?,
        };
        let name = self.unused_name(&plain_name(&image.name), index, extension(&contents));
        self.embedded.insert(name.clone().into(), contents);
        Ok(name.into_bytes())
    }

    /// A loaded mesh gets a copy, so that it neither keeps the whole file in memory nor depends on it.
    fn of_view(&mut self, view: usize, buffers: &mut LoadedBuffers) -> Result<Bytes> {
        let bytes = buffers.view(view)?;
        self.viewed_bytes += bytes.len() as u64;
        // Images that overlap could otherwise be copied without end.
        if buffers.request.scratch.is_some() || self.viewed_bytes > buffers.stored_bytes {
            return Ok(bytes);
        }
        buffers.storage.copy(&mut &bytes[..], bytes.len() as u64, &|error| Error::io("copy an image", error))
    }

    /// A file name that no format needs to escape, and that no other image has.
    fn unused_name(&mut self, given: &str, index: usize, extension: &str) -> String {
        let given = given.rsplit(['/', '\\']).next().unwrap_or_default();
        let stem = match given.rsplit_once('.') {
            Some((stem, end)) if end.len() <= 4 && end.starts_with(char::is_alphabetic) => stem,
            _ => given,
        };
        let safe = stem.chars().take(LONGEST_STEM).map(|own| if own.is_alphanumeric() { own } else { '_' });
        let mut stem: String = safe.collect();
        if stem.is_empty() {
            stem = format!("image{index}");
        }
        while !self.taken.insert(format!("{stem}.{extension}").to_lowercase()) {
            stem += &format!("_{index}");
        }
        format!("{stem}.{extension}")
    }
}
