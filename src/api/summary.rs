//! What is known of an input once it has been read to the end.

use crate::diagnostics::error::Result;
use crate::diagnostics::warning::Warning;
use crate::exec::Context;
use crate::mesh::InputFormat;
use crate::mesh::schema::{ArrayId, Shape};
use crate::mesh::{Bounds, ColorScale, Crs, Label, Material, Mesh, NamedArray, Names, Precision};
use crate::obj8::Document;
use crate::ops::Findings;
use crate::ops::appearance::{TextureInfo, texture_infos};
use crate::read::kernel::scan::LineCounts;

/// How much an input holds. For OBJ8, vertex data counts `VT` records, and elements those of the pose.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Positions.
    pub positions: u64,
    /// Texture coordinates.
    pub texcoords: u64,
    /// Normals.
    pub normals: u64,
    /// Zero, or as many as positions.
    pub colors: u64,
    /// Polygons, as written.
    pub faces: u64,
    /// The corners of the polygons.
    pub corners: u64,
    /// Polylines.
    pub lines: u64,
    /// The references in `p` statements.
    pub points: u64,
}

/// Flaws that are legal, as [`Options::check`](crate::Options::check) finds them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Defects {
    /// Faces that have no area, or one position at two neighbouring corners.
    pub degenerate_faces: u64,
    /// Positions that no face, line or point uses.
    pub unused_vertices: u64,
    /// The distinct texture paths, as written, that lead to no file.
    pub missing_textures: Vec<Vec<u8>>,
}

/// Everything about an input but its large arrays.
#[derive(Clone, Debug)]
pub struct Summary {
    pub(crate) format: InputFormat,
    /// The names, materials and encoding.
    pub(crate) mesh: Mesh,
    pub(crate) counts: Counts,
    pub(crate) bounds: Option<Bounds>,
    pub(crate) material_faces: Vec<u64>,
    pub(crate) warnings: Vec<Warning>,
    pub(crate) document: Option<Document>,
    pub(crate) defects: Option<Defects>,
    pub(crate) offset_file: Option<String>,
    pub(crate) textures: Vec<TextureInfo>,
    pub(crate) is_complete: bool,
    #[cfg_attr(not(feature = "internals"), allow(dead_code))]
    pub(crate) tally: LineCounts,
    pub(crate) findings: Findings,
}

impl Summary {
    /// A summary in which nothing is counted yet.
    pub(crate) fn bare(format: InputFormat, mesh: Mesh) -> Self {
        Self {
            format,
            mesh,
            counts: Counts::default(),
            bounds: None,
            material_faces: Vec::new(),
            warnings: Vec::new(),
            document: None,
            defects: None,
            textures: Vec::new(),
            offset_file: None,
            is_complete: true,
            tally: LineCounts::default(),
            findings: Findings::default(),
        }
    }

    pub(crate) fn of_mesh(format: InputFormat, mesh: &Mesh, context: &Context) -> Result<Self> {
        let [positions, texcoords, normals, colors] =
            [ArrayId::Positions, ArrayId::Texcoords, ArrayId::Normals, ArrayId::Colors].map(|id| mesh.rows(id) as u64);
        let [faces, lines, points] = Shape::ALL.map(|shape| mesh.elements(shape).len() as u64);
        let corners = mesh.faces().position_indices().len() as u64;
        Ok(Self {
            counts: Counts { positions, texcoords, normals, colors, faces, corners, lines, points },
            bounds: mesh.bounds_with(context)?,
            material_faces: mesh.material_faces(),
            ..Self::bare(format, mesh.clone())
        })
    }

    /// Adds an OBJ8's document. Its vertices are counted as the file has them, not as the pose repeats them.
    pub(crate) fn set_document(&mut self, document: Document) {
        let records = document.vertices.len() as u64;
        self.counts = Counts { positions: records, texcoords: records, normals: records, colors: 0, ..self.counts };
        self.document = Some(document);
    }

    /// The name and the type of each property of the positions. A summary need not have their values.
    pub fn position_properties(&self) -> impl Iterator<Item = NamedArray<'_>> {
        self.mesh.position_properties()
    }

    /// Like [`position_properties`](Self::position_properties), for the faces.
    pub fn face_properties(&self) -> impl Iterator<Item = NamedArray<'_>> {
        self.mesh.face_properties()
    }

    /// The input's format.
    pub fn format(&self) -> InputFormat {
        self.format
    }

    /// How much it holds.
    pub fn counts(&self) -> Counts {
        self.counts
    }

    /// The bounds of the positions whose three coordinates are finite, less the [origin](Self::origin).
    pub fn bounds(&self) -> Option<Bounds> {
        self.bounds
    }

    /// The type of the positions.
    pub fn precision(&self) -> Precision {
        self.mesh.encoding.precision
    }

    /// What was subtracted from every finite position, if anything.
    pub fn origin(&self) -> Option<[f64; 3]> {
        self.mesh.origin()
    }

    /// The coordinate system, if it is known.
    pub fn crs(&self) -> Option<&Crs> {
        self.mesh.crs()
    }

    /// The [offset file](crate::Options::ignore_offset_file) that gave the origin or the coordinate system. For an
    /// archive, it is the name of an entry.
    pub fn offset_file(&self) -> Option<&str> {
        self.offset_file.as_deref()
    }

    /// The scale on which the vertex colours are written.
    pub fn color_scale(&self) -> ColorScale {
        self.mesh.color_scale()
    }

    /// The names of objects, groups, materials or smoothing groups.
    pub fn names(&self, label: Label) -> Names<'_> {
        self.mesh.names(label)
    }

    /// The materials, in order of first use.
    pub fn materials(&self) -> &[Material] {
        self.mesh.materials()
    }

    /// The number of faces of each of the [materials](Self::materials).
    pub fn material_faces(&self) -> &[u64] {
        &self.material_faces
    }

    /// Opens the materials' textures to learn their sizes, which [`textures`](Self::textures) and the JSON then have.
    /// One that is missing or damaged is left out.
    #[must_use]
    pub fn with_textures(self) -> Self {
        Self { textures: texture_infos(self.materials(), self.mesh.resolver()), ..self }
    }

    /// The textures that [`with_textures`](Self::with_textures) has found.
    pub fn textures(&self) -> &[TextureInfo] {
        &self.textures
    }

    /// What was odd about the input, and then about any output.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The document, if the input is OBJ8.
    pub fn obj8(&self) -> Option<&Document> {
        self.document.as_ref()
    }

    /// The flaws, if this comes from [`Options::check`](crate::Options::check).
    pub fn defects(&self) -> Option<&Defects> {
        self.defects.as_ref()
    }

    /// False if a streaming caller stopped early. The summary then covers what was read, and forward references are
    /// unchecked.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }
}
