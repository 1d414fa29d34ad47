//! The materials of a baked mesh.

use std::collections::HashMap;

use crate::diagnostics::error::Result;
use crate::formats::obj8::{Blend, Document, State, Statement, TEXTURE_MAPS};
use crate::mesh::Material;
use crate::mesh::material::{ALPHA_CUTOFF, DOUBLE_SIDED};

/// The MTL keyword of each texture, for ordinary and for draped triangles.
const MAPS: [&[(&str, &str)]; 2] = [&TEXTURE_MAPS, &[("TEXTURE_DRAPED", "map_Kd"), ("TEXTURE_DRAPED_NORMAL", "norm")]];

/// Whether it is draped and double-sided, its alpha cutoff, and the path of each of its maps.
type Look = (bool, bool, Option<String>, Vec<Option<Vec<u8>>>);

pub(super) struct Palette {
    /// The object's own textures, which a statement in a taken branch overrides.
    textures: Vec<Statement>,
    known: HashMap<Look, usize>,
    pub materials: Vec<Material>,
    pub runs: Vec<[u64; 2]>,
}

impl Palette {
    pub fn new(document: &Document) -> Self {
        let mut textures: Vec<Statement> =
            MAPS.into_iter().flatten().filter_map(|(keyword, _)| document.property(keyword).cloned()).collect();
        let is_normal_map =
            |own: &&Statement| own.keyword() == "TEXTURE_MAP" && own.argument("usage") == Some("normal");
        let normal_map = document.properties.iter().rfind(is_normal_map).and_then(Statement::texture_path);
        textures.extend(normal_map.map(|path| Statement::new("TEXTURE_NORMAL", path)));
        Self { textures, known: HashMap::new(), materials: Vec::new(), runs: Vec::new() }
    }

    /// Gives the faces from `first` on the material that `state` calls for.
    pub fn assign(&mut self, first: usize, state: &State) -> Result<()> {
        let (draped, two_sided) = (state.is_draped(), state.is_double_sided());
        let path = |keyword: &str| {
            state.get(keyword).or(self.textures.iter().find(|own| own.keyword() == keyword))?.texture_path()
        };
        // No system has a path this long, and a copy for each batch would be quadratic.
        let paths: Vec<_> = MAPS[usize::from(draped)]
            .iter()
            .map(|(keyword, _)| path(keyword).filter(|path| path.len() <= 4096).map(<[u8]>::to_vec))
            .collect();
        let cutoff = match state.blend() {
            Blend::Test(cutoff) if paths[0].is_some() => Some(cutoff.to_string()),
            _ => None,
        };
        let index = *self.known.entry((draped, two_sided, cutoff, paths)).or_insert_with_key(|(.., cutoff, paths)| {
            let name = format!(
                "{}{}_{}",
                if draped { "draped" } else { "object" },
                if two_sided { "_double_sided" } else { "" },
                self.materials.len()
            );
            let mut material =
                Material::new(name).with_color("Kd", if paths[0].is_some() { [1.0; 3] } else { [0.8; 3] });
            for ((_, keyword), path) in MAPS[usize::from(draped)].iter().zip(paths) {
                material = path.iter().fold(material, |material, path| material.with_map(keyword, &path[..]));
            }
            // The alpha of the texture is the opacity.
            material = paths[0].iter().fold(material, |material, path| material.with_map("map_d", &path[..]));
            material =
                cutoff.iter().fold(material, |material, cutoff| material.with(ALPHA_CUTOFF, cutoff.clone().into()));
            self.materials.push(if two_sided { material.with(DOUBLE_SIDED, b"1".to_vec()) } else { material });
            self.materials.len() - 1
        }) as u64;
        if self.runs.last().is_none_or(|run| run[1] != index) {
            crate::diagnostics::error::reserve(&mut self.runs, 1)?;
            self.runs.push([first as u64, index]);
        }
        Ok(())
    }
}
