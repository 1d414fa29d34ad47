//! X-Plane OBJ8.

mod from_mesh;
mod text;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use self::from_mesh::Draft;
use self::text::Obj8Section;
use super::Encoder;
use super::format::{FormatSpec, Implied, TextureStorage, TwoSided};
use super::losses::{Content, present};
use super::references::TextureReferences;
use super::sections::{Section, write_sections};
use crate::assets::paths::portable;
use crate::diagnostics::error::Result;
use crate::diagnostics::printable::quoted;
use crate::diagnostics::warning::WarningKind;
use crate::mesh::material::{ALPHA_CUTOFF, DOUBLE_SIDED, NORMAL_CHANNELS, X_PLANE};
use crate::mesh::{Label, Material, Mesh, Property};
use crate::obj8::{Document, Statement};
use crate::ops::DrawRange;

pub(super) const FORMAT: FormatSpec = FormatSpec {
    title: "OBJ8",
    extension: "obj",
    write,
    holds_only_f32: true,
    textures: TextureStorage::ByPath,
    two_sided: TwoSided::InMaterials,
    implied: Implied::Resolved,
};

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
struct TextureGroup<'a> {
    /// The first of their materials, if they have any texture.
    material: Option<&'a Material>,
    ranges: Vec<&'a DrawRange>,
}

/// In order of first use, with the untextured triangles last.
fn texture_groups<'a>(mesh: &'a Mesh, ranges: &'a [DrawRange]) -> Vec<TextureGroup<'a>> {
    let mut groups = Vec::<TextureGroup>::new();
    let mut known = HashMap::new();
    for range in ranges {
        let material = range.material.map(|material| &mesh.materials()[material]);
        let paths = MAPS.map(|(keyword, ..)| Some((material?.folder(), material?.map(keyword)?.path())));
        let group = *known.entry(paths).or_insert(groups.len());
        if group == groups.len() {
            groups.push(TextureGroup {
                material: material.filter(|_| paths.iter().any(Option::is_some)),
                ranges: Vec::new(),
            });
        }
        groups[group].ranges.push(range);
    }
    groups.sort_by_key(|group| group.material.is_none());
    groups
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

/// Writes a document that was read from a file, with paths that lead to its textures from the output.
pub(crate) fn rewrite_document(encoder: &mut Encoder, document: &Document) -> Result<()> {
    let mut references = TextureReferences::default();
    let mut moved = BTreeMap::new();
    for (keyword, written) in document.textures().collect::<BTreeSet<_>>() {
        let path = references.of_obj8_statement(encoder, &document.assets, keyword, written)?;
        // X-Plane finds it whatever the extension and the case.
        if !split_extension(&path).0.eq_ignore_ascii_case(split_extension(written).0) {
            warn_of_unloadable(encoder, &path);
            moved.insert(written, path);
        }
    }
    if moved.is_empty() {
        return write_document(encoder, document);
    }
    let mut document = document.clone();
    document.move_textures(&|written| moved.get(written).cloned());
    document.validate_with(&encoder.context)?;
    write_document(encoder, &document)
}

/// Writes a document with its texture paths as they are.
pub(crate) fn write_document(encoder: &mut Encoder, document: &Document) -> Result<()> {
    encoder.write_sections(&sections(document)).map(drop)
}

fn sections(document: &Document) -> [Section<'_>; 7] {
    Obj8Section::ALL
        .map(|section| Section::rows(document.rows(section), move |rows, out| document.write_rows(section, rows, out)))
}

fn write(encoder: &mut Encoder, mesh: &Mesh) -> Result<()> {
    let context = &encoder.context.clone();
    let draft = Draft::new(mesh, context)?;
    encoder.warn_replaced(draft.flaws(), "values replaced or elements dropped as not finite");
    let mut lost = present(mesh, &[Content::Alphas, Content::Points, Content::Names(Label::Object)]);
    lost.extend((!mesh.colors().is_empty() && !mesh.faces().is_empty()).then_some("the vertex colours of faces"));
    lost.extend((mesh.is_point_cloud() && !mesh.positions().is_empty()).then_some("the points of the cloud"));
    lost.extend((!mesh.materials().iter().all(is_held)).then_some("all of the materials but their textures"));
    encoder.warn_lost("OBJ8", &lost);

    let mut groups = texture_groups(mesh, draft.ranges());
    if groups.len() > 1 && !encoder.settings.split_textures {
        let count = groups.len();
        let note = format!(
            "an OBJ8 has one set of textures, so the first serves for all {count} unless each has its own file"
        );
        encoder.warnings.add_note(WarningKind::NotWritten, note);
        encoder.warnings.suggest(WarningKind::NotWritten, &["split_textures"]);
        groups = vec![TextureGroup { material: groups[0].material, ranges: draft.ranges().iter().collect() }];
    }
    groups.resize_with(groups.len().max(1), TextureGroup::default);
    // The main file names the others, which shows a later conversion that it may replace them.
    let mention = |name: &[u8]| [b"objrush: continued in ", name].concat();
    let line = |name: &[u8]| [&mention(name)[..], b"\n"].concat();
    let others = (1..groups.len()).map(|_| encoder.side_file("obj", &line)).collect::<Result<Vec<_>>>()?;
    let references = &mut TextureReferences::default();
    for ((_, file), group) in others.iter().zip(&groups[1..]) {
        let document = with_textures(encoder, references, draft.document(&group.ranges, false)?, mesh, group)?;
        write_sections(&sections(&document), file, context)?;
    }
    let mut document = draft.document(&groups[0].ranges, true)?;
    document.properties.extend(others.iter().map(|(name, _)| Statement::new("#", mention(name))));
    let document = with_textures(encoder, references, document, mesh, &groups[0])?;
    write_document(encoder, &document)
}

/// Adds the textures and the origin.
fn with_textures(
    encoder: &mut Encoder,
    references: &mut TextureReferences,
    mut document: Document,
    mesh: &Mesh,
    group: &TextureGroup,
) -> Result<Document> {
    for (map, keyword, usage) in MAPS {
        match group.material.and_then(|material| Some((material, material.map(map)?))) {
            Some((material, map)) => {
                let path = portable(&references.of_map(encoder, mesh, material, map)?);
                warn_of_unloadable(encoder, &path);
                document.properties.push(Statement::new(keyword, [usage.as_bytes(), &path].concat()));
            }
            None if keyword == "TEXTURE" => document.properties.push(Statement::new(keyword, "")),
            None => {}
        }
    }
    if group.material.is_some_and(|material| material.property(NORMAL_CHANNELS).is_some()) {
        document.properties.push(Statement::new("NORMAL_METALNESS", ""));
    }
    document.properties.extend(mesh.origin().map(|[x, y, z]| Statement::new("#", format!("origin {x},{y},{z}"))));
    document.validate_with(&encoder.context)?;
    Ok(document)
}

fn warn_of_unloadable(encoder: &mut Encoder, path: &[u8]) {
    let is_known = [b".png", b".dds", b".bmp"].iter().any(|own| split_extension(path).1.eq_ignore_ascii_case(*own));
    let reason = match is_known {
        false => "it is not PNG, DDS or BMP",
        true if path.iter().any(u8::is_ascii_whitespace) => "its path has a blank",
        true => return,
    };
    let message = || format!("X-Plane cannot load the texture {}: {reason}", quoted(path));
    encoder.warnings.add(WarningKind::UnusableTexture, None, message);
}
