//! Reads the kinds of offset file. Their names are common ones, so a file of another kind gives `None`.

use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::printable::quoted;
use crate::mesh::Crs;

pub(super) type Stated = ([f64; 3], Option<Crs>);

fn numbers(text: &str) -> Option<Vec<f64>> {
    let words = text.split(|letter: char| letter == ',' || letter == ';' || letter.is_whitespace());
    words.filter(|word| !word.is_empty()).map(|word| word.parse().ok().filter(|own: &f64| own.is_finite())).collect()
}

fn bad_offset(text: &str, count: &str) -> Error {
    Error::new(ErrorKind::Syntax, format!("the offset {} is not {count} numbers", quoted(text.trim().as_bytes())))
}

fn point(text: &str) -> Result<[f64; 3]> {
    numbers(text).and_then(|numbers| numbers.try_into().ok()).ok_or_else(|| bad_offset(text, "three"))
}

/// The `metadata.xml` of ContextCapture, DJI Terra and Metashape.
pub(super) fn model_metadata(text: &str) -> Result<Option<Stated>> {
    if !text.contains("<ModelMetadata") {
        return Ok(None);
    }
    let document = roxmltree::Document::parse(text.trim_start())
        .map_err(|error| Error::new(ErrorKind::Syntax, format!("the XML is malformed: {error}")))?;
    let content = |tag: &str| {
        let element = document.descendants().find(|node| node.has_tag_name(tag))?;
        Some(element.children().filter(|node| node.is_text()).filter_map(|node| node.text()).collect::<String>())
    };
    // A project that is not georeferenced has an empty or a local system.
    let is_local = |srs: &String| srs.trim().is_empty() || srs.trim().to_ascii_lowercase().starts_with("local");
    let crs = content("SRS").filter(|srs| !is_local(srs)).map(|srs| srs.parse()).transpose()?;
    let offset = content("SRSOrigin").filter(|text| !text.trim().is_empty()).map(|text| point(&text)).transpose()?;
    Ok((crs.is_some() || offset.is_some()).then(|| (offset.unwrap_or_default(), crs)))
}

/// OpenDroneMap's `coords.txt`: the system, then the offset of x and y, then the cameras.
pub(super) fn open_drone_map(text: &str) -> Result<Option<Stated>> {
    let mut lines = text.split(['\n', '\r']).filter(|line| !line.trim().is_empty());
    let Some(crs) = lines.next().and_then(|line| line.parse().ok()) else { return Ok(None) };
    let line = lines.next().unwrap_or_default();
    match numbers(line).as_deref() {
        Some(&[x, y]) => Ok(Some(([x, y, 0.0], Some(crs)))),
        _ => Err(bad_offset(line, "two")),
    }
}

/// Pix4D's `NAME_offset.xyz`, and the `NAME_wkt.prj` beside it if there is one.
pub(super) fn pix4d(text: &str, wkt: Option<&str>) -> Result<Option<Stated>> {
    let is_local = |wkt: &&str| wkt.trim().is_empty() || wkt.trim_start().starts_with("LOCAL_CS");
    Ok(Some((point(text)?, wkt.filter(|wkt| !is_local(wkt)).map(str::parse).transpose()?)))
}
