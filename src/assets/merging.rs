//! Keeps each material of a merged mesh with the textures of its own input.

use std::collections::HashMap;
use std::sync::Arc;

use super::images::LARGEST_FILE;
use super::paths::{is_absolute, to_bytes};
use super::{Finder, Found, Resolver, Sought};
use crate::mesh::Material;

/// The inputs of a merged mesh.
#[derive(Clone, Default)]
pub(super) struct Inputs {
    /// None of them has inputs of its own.
    pub resolvers: Vec<Resolver>,
    /// For each folder that a merged material has: the number of its input, and the folder that it had there.
    pub folders: HashMap<Vec<u8>, (usize, Vec<u8>)>,
}

impl Resolver {
    /// Takes in one input of a merge. Returns its materials, whose textures this resolver then finds. Materials of two
    /// inputs come out equal only if their textures are the same.
    pub fn adopt(&mut self, input: &Resolver, materials: &[Material]) -> Vec<Material> {
        self.settings = input.settings.clone();
        let inputs = &mut Arc::make_mut(&mut self.record).inputs;
        let mut flat = input.clone();
        let nested = std::mem::take(&mut Arc::make_mut(&mut flat.record).inputs);
        let first = inputs.resolvers.len();
        inputs.resolvers.extend(nested.resolvers);
        let last = inputs.resolvers.len();
        inputs.resolvers.push(flat);

        let prefixes: Vec<Vec<u8>> = inputs.resolvers[first..].iter().map(Resolver::real_folder).collect();
        let mut finders = HashMap::new();
        let mut adopted = Vec::new();
        for material in materials {
            if material.maps().next().is_none() {
                adopted.push(material.in_folder(b""));
                continue;
            }
            let owner = match nested.folders.get(material.folder()) {
                Some((number, folder)) => (first + number, folder.clone()),
                None => (last, material.folder().to_vec()),
            };
            let mut folder = if is_absolute(&owner.1) {
                owner.1.clone()
            } else {
                [&prefixes[owner.0 - first][..], &owner.1].concat()
            };
            loop {
                let known = inputs.folders.entry(folder.clone()).or_insert_with(|| owner.clone());
                let mut textures = |(number, folder): &(usize, Vec<u8>)| {
                    let finder = finders.entry(*number).or_insert_with(|| Finder::new(&inputs.resolvers[*number]));
                    let sought = Sought::texture_of(material);
                    material.maps().map(|map| finder.find_tiles(sought, folder, map.path())).collect::<Vec<_>>()
                };
                if *known == owner || are_same(&textures(known), &textures(&owner)) {
                    break;
                }
                // Meshes from memory or from one archive share a folder, though their files differ.
                folder.extend(format!("input{}/", owner.0 + 1).bytes());
            }
            adopted.push(material.in_folder(&folder));
        }
        adopted
    }

    /// The folder that a merged material had in its input. Any other folder stays as it is.
    pub fn folder_in_input<'a>(&'a self, folder: &'a [u8]) -> &'a [u8] {
        self.record.inputs.folders.get(folder).map_or(folder, |(_, own)| own)
    }

    /// The model's folder or archive with a slash after it, or nothing.
    fn real_folder(&self) -> Vec<u8> {
        let archive = self.home.archive.as_ref().and(self.home.path.as_deref());
        let place = archive.or(self.home.folder.as_deref()).or(self.folder());
        let real = place.and_then(|place| place.canonicalize().ok());
        real.map_or(Vec::new(), |real| [to_bytes(&real), b"/".to_vec()].concat())
    }
}

/// Compares the tiles of each map.
fn are_same(first: &[Vec<(u32, Found)>], second: &[Vec<(u32, Found)>]) -> bool {
    let is_same_file = |one: &Found, other: &Found| {
        if one.asset.on_disk().is_some() && other.asset.on_disk().is_some() {
            return one.identity == other.identity;
        }
        matches!((one.asset.read(LARGEST_FILE), other.asset.read(LARGEST_FILE)), (Ok(one), Ok(other)) if one == other)
    };
    first.iter().zip(second).all(|(first, second)| {
        first.len() == second.len() && first.iter().zip(second).all(|(a, b)| a.0 == b.0 && is_same_file(&a.1, &b.1))
    })
}
