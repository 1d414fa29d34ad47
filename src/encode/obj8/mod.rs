//! X-Plane OBJ8.

mod from_mesh;
mod text;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use self::from_mesh::Draft;
use self::text::Stretch;
use super::Export;
use super::guard::file_name;
use super::losses::{Content, present};
use super::sections::Section;
use crate::assets::paths::portable;
use crate::diagnostics::error::Result;
use crate::diagnostics::printable::quoted;
use crate::diagnostics::warning::WarningKind;
use crate::mesh::material::{ALPHA_CUTOFF, DOUBLE_SIDED, NORMAL_CHANNELS, X_PLANE};
use crate::mesh::{Label, Material, Mesh, Property};
use crate::obj8::{Document, Statement};
use crate::ops::DrawRange;

/// The MTL keyword of each texture that an object can have, and what stands before its path in OBJ8.
const MAPS: [(&str, &str, &str); 5] = [
    ("map_Kd", "TEXTURE", ""),
    ("map_Ke", "TEXTURE_LIT", ""),
    ("norm", "TEXTURE_NORMAL", ""),
    ("map_material_gloss", "TEXTURE_MAP", "material_gloss "),
    ("map_gloss", "TEXTURE_MAP", "gloss "),
];

/// Triangles that have the same textures.
#[derive(Default)]
struct Skin<'a> {
    /// The first of their materials, if they have any texture.
    material: Option<&'a Material>,
    ranges: Vec<&'a DrawRange>,
}

/// In order of first use, with the untextured triangles last.
fn skins<'a>(mesh: &'a Mesh, ranges: &'a [DrawRange]) -> Vec<Skin<'a>> {
    let mut skins = Vec::<Skin>::new();
    let mut known = HashMap::new();
    for range in ranges {
        let material = range.material.map(|material| &mesh.materials()[material]);
        let paths = MAPS.map(|(keyword, ..)| Some((material?.folder(), material?.map(keyword)?.path())));
        let skin = *known.entry(paths).or_insert(skins.len());
        if skin == skins.len() {
            skins.push(Skin { material: material.filter(|_| paths.iter().any(Option::is_some)), ranges: Vec::new() });
        }
        skins[skin].ranges.push(range);
    }
    skins.sort_by_key(|skin| skin.material.is_none());
    skins
}

/// Whether a file with the material's textures says all that the material does.
fn is_held(material: &Material) -> bool {
    material.properties().all(|(keyword, property)| match property {
        Property::Map(map) if keyword == "map_d" => material.map("map_Kd") == Some(map),
        Property::Map(map) => map.options().is_empty() && MAPS.iter().any(|held| held.0 == keyword),
        Property::Color(color) => color == [1.0; 3] && material.map(&format!("map_{keyword}")).is_some(),
        _ => [ALPHA_CUTOFF, DOUBLE_SIDED, NORMAL_CHANNELS, X_PLANE].contains(&keyword),
    })
}

/// The path without its extension, and the extension.
fn split_extension(path: &[u8]) -> (&[u8], &[u8]) {
    let dot = path.iter().rposition(|byte| b"./".contains(byte)).filter(|&dot| path[dot] == b'.');
    path.split_at(dot.unwrap_or(path.len()))
}

impl Export<'_> {
    /// Writes a document that was read from a file, with paths that lead to its textures from the output.
    pub fn rewrite_document(&mut self, document: &Document) -> Result<()> {
        let mut moved = BTreeMap::new();
        for (keyword, written) in document.textures().collect::<BTreeSet<_>>() {
            let path = self.reference_to(&document.assets, keyword, written)?;
            // X-Plane finds it whatever the extension and the case.
            if !split_extension(&path).0.eq_ignore_ascii_case(split_extension(written).0) {
                self.warn_of_unloadable(&path);
                moved.insert(written, path);
            }
        }
        if moved.is_empty() {
            return self.write_document(document);
        }
        let mut document = document.clone();
        document.move_textures(&|written| moved.get(written).cloned());
        document.validate_with(&self.context)?;
        self.write_document(&document)
    }

    pub fn write_document(&mut self, document: &Document) -> Result<()> {
        self.write_document_to(self.path, document)
    }

    fn write_document_to(&mut self, path: &Path, document: &Document) -> Result<()> {
        let sections = Stretch::ALL.map(|stretch| {
            Section::rows(document.rows(stretch), move |rows, out| document.write_rows(stretch, rows, out))
        });
        self.write_sections_to(path, &sections).map(drop)
    }

    pub(super) fn write_mesh_as_obj8(&mut self, mesh: &Mesh) -> Result<()> {
        let context = &self.context.clone();
        let draft = Draft::new(mesh, context)?;
        self.warn_replaced(draft.flaws(), "values replaced or elements dropped as not finite");
        let mut lost = present(mesh, &[Content::Alphas, Content::Points, Content::Names(Label::Object)]);
        lost.extend((!mesh.colors().is_empty() && !mesh.faces().is_empty()).then_some("the vertex colours of faces"));
        lost.extend((mesh.is_point_cloud() && !mesh.positions().is_empty()).then_some("the points of the cloud"));
        lost.extend((!mesh.materials().iter().all(is_held)).then_some("all of the materials but their textures"));
        self.warn_lost("OBJ8", &lost);

        let mut skins = skins(mesh, draft.ranges());
        if skins.len() > 1 && !self.settings.split_textures {
            let count = skins.len();
            let note = format!(
                "an OBJ8 has one set of textures, so the first serves for all {count} unless each has its own file"
            );
            self.warnings.add_note(WarningKind::NotWritten, note);
            self.warnings.suggest(WarningKind::NotWritten, &["split_textures"]);
            skins = vec![Skin { material: skins[0].material, ranges: draft.ranges().iter().collect() }];
        }
        skins.resize_with(skins.len().max(1), Skin::default);
        // The main file names the others, which shows a later conversion that it may replace them.
        let mention = |name: &[u8]| [b"objrush: continued in ", name].concat();
        let line = |name: &[u8]| [&mention(name)[..], b"\n"].concat();
        let others: Vec<PathBuf> = (1..skins.len()).map(|_| self.side_path("obj", line)).collect();
        for (path, skin) in others.iter().zip(&skins[1..]) {
            let document = self.skinned(draft.document(&skin.ranges, false)?, mesh, skin)?;
            self.write_document_to(path, &document)?;
        }
        let mut document = draft.document(&skins[0].ranges, true)?;
        document.properties.extend(others.iter().map(|path| Statement::new("#", mention(file_name(path)))));
        let document = self.skinned(document, mesh, &skins[0])?;
        self.write_document(&document)
    }

    /// Adds the textures and the origin.
    fn skinned(&mut self, mut document: Document, mesh: &Mesh, skin: &Skin) -> Result<Document> {
        for (map, keyword, usage) in MAPS {
            match skin.material.and_then(|material| Some((material, material.map(map)?))) {
                Some((material, map)) => {
                    let path = portable(&self.texture_reference(mesh, material, map)?);
                    self.warn_of_unloadable(&path);
                    document.properties.push(Statement::new(keyword, [usage.as_bytes(), &path].concat()));
                }
                None if keyword == "TEXTURE" => document.properties.push(Statement::new(keyword, "")),
                None => {}
            }
        }
        if skin.material.is_some_and(|material| material.property(NORMAL_CHANNELS).is_some()) {
            document.properties.push(Statement::new("NORMAL_METALNESS", ""));
        }
        document.properties.extend(mesh.origin().map(|[x, y, z]| Statement::new("#", format!("origin {x},{y},{z}"))));
        document.validate_with(&self.context)?;
        Ok(document)
    }

    fn warn_of_unloadable(&mut self, path: &[u8]) {
        let is_known = [b".png", b".dds", b".bmp"].iter().any(|own| split_extension(path).1.eq_ignore_ascii_case(*own));
        let reason = match is_known {
            false => "it is not PNG, DDS or BMP",
            true if path.iter().any(u8::is_ascii_whitespace) => "its path has a blank",
            true => return,
        };
        let message = || format!("X-Plane cannot load the texture {}: {reason}", quoted(path));
        self.warnings.add(WarningKind::UnusableTexture, None, message);
    }
}
