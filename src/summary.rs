//! What is known of an input once it has been read to the end.

use std::time::Duration;

use serde_json::{Map, Value, json};

use crate::kernel::scan::Tally;
use crate::mesh::{Bounds, ColorScale, Label, Material, Mesh, Names, Precision, Property};
use crate::obj8::{Command, Document};
use crate::warning::Warning;

/// What an input turned out to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum InputFormat {
    /// Wavefront OBJ.
    Wavefront,
    /// X-Plane OBJ8.
    Obj8,
    /// This crate's dump.
    Dump,
}

impl InputFormat {
    /// `wavefront`, `obj8` or `dump`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Wavefront => "wavefront",
            Self::Obj8 => "obj8",
            Self::Dump => "dump",
        }
    }
}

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
    pub(crate) is_complete: bool,
    #[cfg_attr(not(feature = "internals"), allow(dead_code))]
    pub(crate) profile: (Tally, Duration),
}

impl Summary {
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

    /// The JSON object that `objrush info --json` prints, on one line.
    pub fn to_json(&self) -> String {
        let Counts { positions, texcoords, normals, colors, faces, corners, lines, points } = self.counts;
        let mut members = json!({
            "format": self.format.name(),
            "positions": positions, "texcoords": texcoords, "normals": normals, "colors": colors,
            "faces": faces, "corners": corners, "lines": lines, "points": points,
            "objects": self.names(Label::Object).len(), "groups": self.names(Label::Group).len(),
            "bounds": self.bounds, "origin": self.origin(), "color_scale": self.color_scale().maximum(),
            "precision": if self.precision() == Precision::F64 { "f64" } else { "f32" },
            "warnings": self.warnings.iter().map(warning_json).collect::<Value>(),
        });
        if let Some(document) = &self.document {
            members["obj8"] = document_json(document);
        }
        if let Some(Defects { degenerate_faces, unused_vertices, missing_textures }) = &self.defects {
            (members["degenerate_faces"], members["unused_vertices"]) =
                (json!(degenerate_faces), json!(unused_vertices));
            members["missing_textures"] = missing_textures.iter().map(|path| text(path)).collect();
        }
        // One at a time, since a million materials as a tree of values would take a gigabyte.
        let materials = self
            .materials()
            .iter()
            .zip(&self.material_faces)
            .map(|(material, &faces)| material_json(material, faces).to_string());
        let json =
            format!(r#"{{"materials":[{}],{}"#, materials.collect::<Vec<_>>().join(","), &members.to_string()[1..]);
        escape_controls(&json)
    }
}

impl Material {
    /// The JSON object that [`Summary::to_json`] has for a material of this many faces.
    pub fn to_json(&self, faces: u64) -> String {
        escape_controls(&material_json(self, faces).to_string())
    }
}

/// JSON allows some of them raw, but a terminal would act on them.
fn escape_controls(json: &str) -> String {
    json.chars().fold(String::new(), |mut safe, character| {
        if character.is_control() {
            safe += &format!("\\u{:04x}", character as u32)
        } else {
            safe.push(character)
        }
        safe
    })
}

fn text(bytes: &[u8]) -> Value {
    String::from_utf8_lossy(bytes).into()
}

/// With the digits of the f32, not those of the f64 that it widens to.
fn number(value: f32) -> Value {
    value.to_string().parse::<f64>().map_or(Value::Null, Value::from)
}

fn warning_json(warning: &Warning) -> Value {
    json!({"kind": warning.kind().name(), "count": warning.count(), "file": warning.file(), "line": warning.line(), "message": warning.message()})
}

fn material_json(material: &Material, faces: u64) -> Value {
    let (mut known, mut extra, mut options) =
        (json!({"name": text(material.name()), "faces": faces, "d": 1.0}), Map::new(), Map::new());
    for (keyword, property) in material.properties() {
        match property {
            Property::Color(color) => known[keyword] = color.into_iter().map(number).collect(),
            Property::Number(value) => known[keyword] = number(value),
            Property::Text(value) => drop(extra.insert(keyword.into(), text(value))),
            Property::Map(map) => {
                known[keyword] = text(map.path());
                options.extend((!map.options().is_empty()).then(|| (keyword.into(), map.options().into())));
            }
        }
    }
    for (key, members) in
        [("extra", extra), ("options", options)].into_iter().filter(|(_, members)| !members.is_empty())
    {
        known[key] = members.into();
    }
    known
}

fn document_json(document: &Document) -> Value {
    let lods = document.lods.iter().map(|lod| {
        let counts = lod.all_commands().filter_map(|command| {
            if let Command::Triangles { count, .. } = command { Some(u64::from(count / 3)) } else { None }
        });
        let (batches, triangles) =
            counts.fold((0u64, 0), |(batches, triangles), count| (batches + 1, triangles + count));
        json!({"range": lod.range, "batches": batches, "triangles": triangles})
    });
    let lights = document.commands().filter_map(|command| match command {
        Command::Item(item) if item.keyword().starts_with("LIGHT_") => {
            Some(json!({"keyword": item.keyword(), "name": item.argument_bytes("name").map(text), "position": item.position()}))
        }
        _ => None,
    });
    json!({
        "lods": lods.collect::<Value>(),
        "batches": document.commands().filter(|command| matches!(command, Command::Triangles { .. })).count(),
        "textures": document.textures().map(|(keyword, path)| json!({"keyword": keyword, "path": text(path)})).collect::<Value>(),
        "lights": lights.collect::<Value>(),
        "datarefs": document.datarefs(),
        "indices": document.indices.len(), "line_vertices": document.line_vertices.len(), "light_points": document.light_points.len(),
    })
}
