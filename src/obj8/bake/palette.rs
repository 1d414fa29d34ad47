//! The materials of a baked mesh.

use std::collections::HashMap;

use crate::error::Result;
use crate::mesh::Material;
use crate::mesh::material::DOUBLE_SIDED;
use crate::obj8::{Document, State, Statement};

/// The MTL keyword of each texture, for ordinary and for draped triangles.
const MAPS: [&[(&str, &str)]; 2] = [
    &[("TEXTURE", "map_Kd"), ("TEXTURE_LIT", "map_Ke"), ("TEXTURE_NORMAL", "norm")],
    &[("TEXTURE_DRAPED", "map_Kd"), ("TEXTURE_DRAPED_NORMAL", "norm")],
];

/// Whether it is draped and two-sided, and the path of each of its maps.
type Look = (bool, bool, Vec<Option<Vec<u8>>>);

pub(super) struct Palette {
    /// The object's own textures, which a statement in a taken branch overrides.
    textures: Vec<Statement>,
    known: HashMap<Look, usize>,
    pub materials: Vec<Material>,
    pub runs: Vec<[u64; 2]>,
}

impl Palette {
    pub fn new(document: &Document) -> Self {
        let textures =
            MAPS.into_iter().flatten().filter_map(|(keyword, _)| document.property(keyword).cloned()).collect();
        Self { textures, known: HashMap::new(), materials: Vec::new(), runs: Vec::new() }
    }

    /// Gives the faces from `first` on the material that `state` calls for.
    pub fn assign(&mut self, first: usize, state: &State) -> Result<()> {
        let (draped, two_sided) = (state.is_draped(), state.is_two_sided());
        let path = |keyword: &str| {
            state.get(keyword).or(self.textures.iter().find(|own| own.keyword() == keyword))?.texture_path()
        };
        // No system has a path this long, and a copy for each batch would be quadratic.
        let paths: Vec<_> = MAPS[usize::from(draped)]
            .iter()
            .map(|(keyword, _)| path(keyword).filter(|path| path.len() <= 4096).map(<[u8]>::to_vec))
            .collect();
        let index = *self.known.entry((draped, two_sided, paths)).or_insert_with_key(|(.., paths)| {
            let name = format!(
                "{}{}_{}",
                if draped { "draped" } else { "object" },
                if two_sided { "_two_sided" } else { "" },
                self.materials.len()
            );
            let mut material =
                Material::new(name).with_color("Kd", if paths[0].is_some() { [1.0; 3] } else { [0.8; 3] });
            for ((_, keyword), path) in MAPS[usize::from(draped)].iter().zip(paths) {
                material = path.iter().fold(material, |material, path| material.with_map(keyword, &path[..]));
            }
            self.materials.push(if two_sided { material.with(DOUBLE_SIDED, b"1".to_vec()) } else { material });
            self.materials.len() - 1
        }) as u64;
        if self.runs.last().is_none_or(|run| run[1] != index) {
            crate::error::reserve(&mut self.runs, 1)?;
            self.runs.push([first as u64, index]);
        }
        Ok(())
    }
}
