//! X-Plane OBJ8.

use super::Export;
use super::losses::{Content, present};
use super::sections::Section;
use crate::error::Result;
use crate::mesh::{Label, Mesh, Precision};
use crate::obj8::write::Stretch;
use crate::obj8::{Document, Statement};

impl Export<'_> {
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
        let is_like_it = |material: &crate::mesh::Material| {
            textured.is_some_and(|first| first.map("map_Kd") == material.map("map_Kd"))
        };
        lost.extend(
            (!mesh.materials().iter().all(is_like_it)).then_some("material colours, and all textures but the first"),
        );
        self.warn_lost("OBJ8", &lost);

        document.properties.push(Statement::new("TEXTURE", ""));
        for (keyword, map) in [("TEXTURE", "map_Kd"), ("TEXTURE_LIT", "map_Ke"), ("TEXTURE_NORMAL", "norm")] {
            if let Some((material, map)) = textured.and_then(|material| Some((material, material.map(map)?))) {
                let path = crate::input::assets::portable(&self.texture_reference(mesh, material, map));
                document.properties.retain(|property| property.keyword() != keyword);
                document.properties.push(Statement::new(keyword, path));
            }
        }
        document.properties.extend(mesh.origin().map(|[x, y, z]| Statement::new("#", format!("origin {x},{y},{z}"))));
        self.control.install(|| document.validate())?;
        self.write_document(&document)
    }
}
