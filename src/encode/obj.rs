//! Wavefront OBJ and its MTL, which read back as the same arrays.

use std::borrow::Cow;
use std::ops::Range;

use percent_encoding::{AsciiSet, CONTROLS, percent_encode};

use super::Encoder;
use super::format::{FormatSpec, Implied, TextureStorage, TwoSided};
use super::losses::{Content, present_of};
use super::references::TextureReferences;
use super::sections::Section;
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::WarningKind;
use crate::mesh::schema::Shape;
use crate::mesh::{Crs, Elements, Label, Mesh, NO_INDEX, Positions, Property, Span};
use crate::text::fields::{split_word, trim, words};
use crate::text::numbers::{push_floats, push_integer};
use crate::text::spelling;

const LABEL_KEYWORDS: [&str; 4] = ["o", "g", "usemtl", "s"];

pub(super) const FORMAT: FormatSpec = FormatSpec {
    title: "OBJ",
    extension: "obj",
    write,
    holds_only_f32: false,
    textures: TextureStorage::ByPath,
    two_sided: TwoSided::InMaterials,
    implied: Implied::Kept,
};

fn write(encoder: &mut Encoder, mesh: &Mesh) -> Result<()> {
    let mut head = b"# written by objrush\n".to_vec();
    if let Some([x, y, z]) = mesh.origin() {
        head.extend(format!("# origin {x},{y},{z}\n").bytes());
    }
    for comment in mesh.crs().into_iter().flat_map(Crs::to_comments) {
        head.extend(format!("# {comment}\n").bytes());
    }
    let has_library = !mesh.materials().is_empty() || mesh.resolver().implied_material().is_some();
    if has_library && encoder.is_stream() {
        encoder.warn_lost("OBJ stream", &["the material library"]);
    } else if has_library {
        let (name, file) =
            encoder.side_file("mtl", &|name| [b"\nmtllib ", &writable_path(name)[..], b"\n"].concat())?;
        statement(&mut head, "mtllib", &writable_path(&name));
        file.write_at(&library(encoder, mesh)?, 0)?;
    }
    let mut current = [None; 4];
    for label in Label::ALL.into_iter().filter(|&label| !is_mentioned_in_order(mesh, label)) {
        // Naming them all first keeps their order, and those that no element has.
        mesh.names(label).iter().for_each(|name| statement(&mut head, LABEL_KEYWORDS[label as usize], name));
        current[label as usize] = mesh.names(label).len().checked_sub(1);
    }
    if mesh.states_smoothing && mesh.names(Label::Smoothing).is_empty() {
        statement(&mut head, "s", b"off");
    }
    warn_of_changes(encoder, mesh);

    let mut sections = vec![
        Section::fixed(head),
        Section::rows(mesh.positions().len(), |rows, out| write_positions(mesh, rows, out)),
        Section::rows(mesh.texcoords().len(), |rows, out| {
            for row in rows {
                out.extend_from_slice(b"vt");
                push_floats(out, &mesh.texcoords()[row]);
                push_floats(out, mesh.texcoord_depths().get(row..=row).unwrap_or_default());
                out.push(b'\n');
            }
        }),
        Section::rows(mesh.normals().len(), |rows, out| {
            for normal in &mesh.normals()[rows] {
                out.extend_from_slice(b"vn");
                push_floats(out, normal);
                out.push(b'\n');
            }
        }),
    ];
    for elements in Shape::ALL.map(|shape| mesh.elements(shape)).into_iter().filter(|elements| !elements.is_empty()) {
        let spans = elements.spans();
        let opening = current;
        sections.push(Section::pieces(spans.len(), move |piece, out| {
            let before = spans[piece].elements.start.checked_sub(1).map_or(opening, |last| names_at(elements, last));
            write_elements(mesh, elements, &spans[piece], before, out);
        }));
        current = names_at(elements, elements.len() - 1);
    }
    encoder.write_sections(&sections).map(drop)
}

/// The implied material is written too, so that it is implied again.
fn library(encoder: &mut Encoder, mesh: &Mesh) -> Result<Vec<u8>> {
    let mut out = b"# written by objrush\n".to_vec();
    let mut references = TextureReferences::default();
    for material in mesh.materials().iter().chain(mesh.resolver().implied_material()) {
        statement(&mut out, "\nnewmtl", material.name());
        for entry in material.entries() {
            let Property::Map(map) = entry.property() else {
                statement(&mut out, entry.keyword, entry.value);
                continue;
            };
            let path = references.of_map(encoder, mesh, material, map)?;
            let path = &writable_path(&path)[..];
            let options = map.options().as_bytes();
            // An option before it would take a path's leading number for its own.
            let is_numeric = spelling::number::<f32>(split_word(path).0).is_some();
            let parts = if is_numeric { [path, options] } else { [options, path] };
            statement(&mut out, entry.keyword, trim(&parts.join(&b' ')));
        }
    }
    Ok(out)
}

/// A name as a statement can hold it: with nothing that would end the line, start a comment or continue it.
fn writable(name: &[u8]) -> Cow<'_, [u8]> {
    let is_safe = trim(name) == name && !name.iter().any(|byte| b"\r\n".contains(byte));
    let mut words = words(name);
    let last = words.clone().count().saturating_sub(1);
    if is_safe && words.clone().last() != Some(b"\\") && !words.by_ref().take(last).any(|word| word == b"#") {
        return name.into();
    }
    name.iter().map(|&byte| if b" \t\r\n\\".contains(&byte) { b'_' } else { byte }).collect()
}

/// A path that a statement cannot hold is percent-encoded, which reading undoes.
fn writable_path(path: &[u8]) -> Cow<'_, [u8]> {
    const ENCODED: &AsciiSet = &CONTROLS.add(b' ').add(b'%');
    if writable(path) == path { path.into() } else { percent_encode(path, ENCODED).to_string().into_bytes().into() }
}

fn statement(out: &mut Vec<u8>, keyword: &str, name: &[u8]) {
    out.extend_from_slice(keyword.as_bytes());
    if !name.is_empty() {
        out.push(b' ');
        out.extend_from_slice(&writable(name));
    }
    out.push(b'\n');
}

/// Whether writing the runs alone would mention every name, in the order of their table.
fn is_mentioned_in_order(mesh: &Mesh, label: Label) -> bool {
    let mut names =
        Shape::ALL.into_iter().flat_map(|shape| mesh.elements(shape).runs(label)).filter_map(|run| run.name);
    names.try_fold(0, |seen, name| (name <= seen).then_some(seen.max(name + 1))) == Some(mesh.names(label).len())
}

fn names_at(elements: Elements, element: usize) -> [Option<usize>; 4] {
    Label::ALL.map(|label| elements.runs_in(label, element..element + 1).next().and_then(|run| run.name))
}

/// A `v` has room for a weight or a colour. A white vertex needs no colour.
fn has_color(mesh: &Mesh, row: usize) -> bool {
    let is_white = || mesh.colors()[row] == [1.0; 3] && mesh.alphas().get(row).is_none_or(|&alpha| alpha == 1.0);
    !mesh.colors().is_empty() && (mesh.weights().get(row).is_none_or(|&weight| weight == 1.0) || !is_white())
}

fn warn_of_changes(encoder: &mut Encoder, mesh: &Mesh) {
    let weighted = (0..mesh.weights().len()).any(|row| mesh.weights()[row] != 1.0 && has_color(mesh, row));
    let mut lost = present_of(mesh, &[Content::PositionProperties, Content::FaceProperties]);
    lost.extend(weighted.then_some("the weights of coloured vertices"));
    encoder.warn_lost("OBJ", &lost);
    let values = mesh.colors().as_flattened();
    if values.iter().all(|value| value.fract() == 0.0 || !value.is_finite())
        && values.iter().any(|&value| value > 1.0 && value.is_finite())
    {
        encoder
            .warn_lost("OBJ", &["the scale of its colours, which look like 0–255 unless it is read with a scale of 1"]);
        encoder.warnings.suggest(WarningKind::NotWritten, &["color_scale"]);
    }
    let names = Label::ALL.into_iter().flat_map(|label| mesh.names(label).iter());
    encoder
        .warn_replaced(names.filter(|name| writable(name) != *name).count() as u64, "names changed to fit on a line");
}

fn write_positions(mesh: &Mesh, rows: Range<usize>, out: &mut Vec<u8>) {
    let positions = mesh.positions();
    let colors = mesh.colors();
    let alphas = mesh.alphas();
    let weights = mesh.weights();
    for row in rows {
        out.push(b'v');
        match positions {
            Positions::F32(positions) => push_floats(out, &positions[row]),
            Positions::F64(positions) => push_floats(out, &positions[row]),
        }
        if !colors.is_empty() && (weights.is_empty() || has_color(mesh, row)) {
            push_floats(out, &colors[row]);
            push_floats(out, alphas.get(row..=row).unwrap_or_default());
        } else if let Some(weight) = weights.get(row) {
            push_floats(out, &[*weight]);
        }
        out.push(b'\n');
    }
}

fn write_elements(mesh: &Mesh, elements: Elements, span: &Span, mut current: [Option<usize>; 4], out: &mut Vec<u8>) {
    let mut runs = Label::ALL.map(|label| elements.runs_in(label, span.elements.clone()).peekable());
    for (element, corners) in span.elements.clone().zip(elements.corners_of(span.elements.clone(), span.corners.start))
    {
        for (label, runs) in Label::ALL.into_iter().zip(&mut runs) {
            if let Some(run) = runs.next_if(|run| run.elements.start == element)
                && std::mem::replace(&mut current[label as usize], run.name) != run.name
            {
                let none: &[u8] = if label == Label::Smoothing { b"off" } else { b"" };
                statement(
                    out,
                    LABEL_KEYWORDS[label as usize],
                    run.name.and_then(|name| mesh.names(label).get(name)).unwrap_or(none),
                );
            }
        }
        out.push(b"flp"[elements.shape as usize]);
        for [position, texcoord, normal] in corners.map(|corner| elements.corner(corner)) {
            out.push(b' ');
            push_integer(out, position + 1);
            if texcoord != NO_INDEX || normal != NO_INDEX {
                out.push(b'/');
            }
            if texcoord != NO_INDEX {
                push_integer(out, texcoord + 1);
            }
            if normal != NO_INDEX {
                out.push(b'/');
                push_integer(out, normal + 1);
            }
        }
        out.push(b'\n');
    }
}
