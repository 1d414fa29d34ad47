//! The sizes of a mesh's textures.

use std::collections::HashSet;

use crate::assets::{Finder, Resolver, Sought, images};
use crate::mesh::Material;

/// An image that a material names.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TextureInfo {
    /// The path as the first material that names it has it.
    pub path: Vec<u8>,
    /// Its width in pixels. It is 0 in a build without the feature `images`, and so is the height.
    pub width: u32,
    /// Its height in pixels.
    pub height: u32,
    /// The size of its file.
    pub bytes: u64,
}

/// Each distinct image that can be found and has a valid header. A UDIM set gives one for each tile.
pub(crate) fn texture_infos(materials: &[Material], resolver: &Resolver) -> Vec<TextureInfo> {
    let mut finder = Finder::new(resolver);
    let mut seen_paths = HashSet::new();
    let mut seen_files = HashSet::new();
    let mut infos = Vec::new();
    for material in materials.iter().chain(resolver.implied_material()) {
        for map in material.maps().filter(|map| seen_paths.insert((material.folder(), map.path()))) {
            for (_, found) in finder.find_tiles(Sought::texture_of(material), material.folder(), map.path()) {
                if seen_files.insert(found.identity.clone())
                    && let Ok(header) = images::inspect(&found.asset)
                {
                    let [width, height] = header.size.map(|side| side as u32);
                    infos.push(TextureInfo { path: map.path().to_vec(), width, height, bytes: header.length });
                }
            }
        }
    }
    infos
}
