//! X-Plane OBJ8.

use std::collections::BTreeSet;

use super::Export;
use super::losses::{Content, present};
use super::sections::Section;
use crate::assets::paths::portable;
use crate::diagnostics::error::Result;
use crate::formats::obj8::write::Stretch;
use crate::formats::obj8::{Document, Statement, TEXTURE_MAPS};
use crate::mesh::material::DOUBLE_SIDED;
use crate::mesh::{Label, Material, Mesh, NO_INDEX, Precision, Property};

impl Export<'_> {
    /// Writes a document that was read from a file, whose textures may not be beside the output.
    pub fn rewrite_document(&mut self, document: &Document) -> Result<()> {
        for (keyword, path) in document.textures().collect::<BTreeSet<_>>() {
            if self.reference_to(&document.assets, keyword, path)? != path {
                let message = || "a texture is not beside the output; its path is kept as written".into();
                self.warnings.add(crate::WarningKind::MissingTexture, None, message);
            }
        }
        self.write_document(document)
    }

    pub fn write_document(&mut self, document: &Document) -> Result<()> {
        let sections = Stretch::ALL.map(|stretch| {
            Section::rows(document.rows(stretch), move |rows, out| document.write_rows(stretch, rows, out))
        });
        self.write_sections(&sections).map(drop)
    }

    pub(super) fn write_mesh_as_obj8(&mut self, mesh: &Mesh) -> Result<()> {
        let (mut document, changed) = self.control.install(|| Document::from_mesh_in(mesh, &self.workspace))?;
        self.warn_replaced(changed, "values replaced or elements dropped as not finite");

        let mut lost = present(mesh, &[Content::Alphas, Content::Points, Content::Names(Label::Object)]);
        lost.extend((!mesh.colors().is_empty() && !mesh.faces().is_empty()).then_some("the vertex colours of faces"));
        lost.extend((mesh.is_point_cloud() && !mesh.positions().is_empty()).then_some("the points of the cloud"));
        lost.extend((mesh.encoding.precision == Precision::F64).then_some("f64 precision"));
        // One set of textures serves the whole object.
        let textured = mesh.materials().iter().find(|material| material.map("map_Kd").is_some());
        let is_held = |material: &Material| {
            let has_maps =
                TEXTURE_MAPS.iter().all(|(_, map)| material.map(map) == textured.and_then(|first| first.map(map)));
            textured.is_some()
                && has_maps
                && material.properties().all(|(keyword, property)| match property {
                    Property::Map(map) => map.options().is_empty() && TEXTURE_MAPS.iter().any(|held| held.1 == keyword),
                    _ => keyword == DOUBLE_SIDED || (keyword, property) == ("Kd", Property::Color([1.0; 3])),
                })
        };
        lost.extend((!mesh.materials().iter().all(is_held)).then_some("all of the materials but one set of textures"));
        let is_partial = mesh.faces().normal_indices().contains(&NO_INDEX);
        lost.extend(is_partial.then_some("the normals, which are computed afresh as some corners lack one"));
        self.warn_lost("OBJ8", &lost);

        document.properties.push(Statement::new("TEXTURE", ""));
        for (keyword, map) in TEXTURE_MAPS {
            if let Some((material, map)) = textured.and_then(|material| Some((material, material.map(map)?))) {
                let path = portable(&self.texture_reference(mesh, material, map)?);
                document.properties.retain(|property| property.keyword() != keyword);
                document.properties.push(Statement::new(keyword, path));
            }
        }
        document.properties.extend(mesh.origin().map(|[x, y, z]| Statement::new("#", format!("origin {x},{y},{z}"))));
        self.control.install(|| document.validate())?;
        self.write_document(&document)
    }
}
