//! Copies of textures beside an output: real images only, without metadata, under safe names that replace nothing.

use std::io;
use std::path::Path;

use super::{Encoder, WriteSettings};
use crate::assets::Found;
use crate::assets::clean::{ImageFormat, clean};
use crate::assets::images::{self, ImageKind, LARGEST_FILE};
use crate::assets::pixels::Light;
use crate::diagnostics::error::Result;
use crate::ops::appearance::warn_unusable;
use crate::publish::FileCopy;

/// File systems take 255 bytes, and a number and an extension follow.
const LONGEST_STEM: usize = 200;

/// Whether the texture must be shrunk, or get another format.
pub(super) fn must_change(file: &Found, settings: &WriteSettings) -> bool {
    (settings.max_texture.is_some() || settings.texture_format.is_some())
        && images::inspect(&file.asset).is_ok_and(|header| settings.changes_image(&header))
}

/// Fails for a file that is no image, so that a path cannot pull any other file into the output's folder.
fn copy_of(file: &Found, light: Light, settings: &WriteSettings) -> io::Result<FileCopy> {
    let header = images::inspect(&file.asset)?;
    let (bytes, format, original) = if settings.changes_image(&header) {
        let shrunk = images::decode(&file.asset)?.shrunk(settings.longest_texture_side(), light);
        let encoded = shrunk.and_then(|pixels| settings.image_encoding(header.kind).encode(pixels));
        let (bytes, kind) = encoded.map_err(io::Error::other)?;
        (bytes, if kind == ImageKind::Jpeg { ImageFormat::Jpeg } else { ImageFormat::Png }, None)
    } else {
        let (bytes, format) = clean(&file.asset.read(LARGEST_FILE)?)?;
        (bytes, format, file.real_path().map(Path::to_owned))
    };
    let (stem, extension) = safe_name(file.asset.path(), format);
    Ok(FileCopy { bytes, stem, extension, original })
}

/// Copies a texture or its tiles, and returns the name of the first copy. If one of them is no usable image, there is a
/// warning and no copy.
pub(super) fn copy_texture(encoder: &mut Encoder, files: &[Found], light: Light) -> Result<Option<Vec<u8>>> {
    let mut copies = Vec::new();
    for file in files {
        encoder.context.check_cancelled()?;
        match copy_of(file, light, encoder.settings) {
            Ok(copy) => copies.push(copy),
            Err(error) => {
                warn_unusable(file, &error, encoder.warnings);
                return Ok(None);
            }
        }
    }
    encoder.sink.side_files().map(|sides| sides.add_texture(&copies, &encoder.context)).transpose()
}

/// A stem that is no hidden file, option or device on any system, and an extension that is true to the contents.
fn safe_name(path: &Path, format: ImageFormat) -> (String, String) {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = name.trim_start_matches(['.', '-', ' ']);
    // What follows the dot in `tile.1001` is part of the stem.
    let split = name.rsplit_once('.').filter(|(_, end)| end.starts_with(|own: char| own.is_ascii_alphabetic()));
    let (stem, written) = split.unwrap_or((name, ""));
    let is_true = format.extensions().iter().any(|own| own.eq_ignore_ascii_case(written));
    let extension = if is_true { written } else { format.extensions()[0] };

    let is_safe = |own: char| own.is_alphanumeric() || " ._-+()".contains(own);
    let mut stem: String = stem.chars().map(|own| if is_safe(own) { own } else { '_' }).collect();
    if stem.len() > LONGEST_STEM {
        // The end stays, since a tile's number is there.
        let start = (stem.len() - LONGEST_STEM..).find(|&start| stem.is_char_boundary(start)).unwrap_or(0);
        stem = format!("_{}", &stem[start..]);
    }
    let first_word = stem.split('.').next().unwrap_or_default().trim_end().to_ascii_lowercase();
    let is_device = match first_word.as_bytes() {
        b"con" | b"prn" | b"aux" | b"nul" => true,
        [b'c', b'o', b'm', digit] | [b'l', b'p', b't', digit] => digit.is_ascii_digit(),
        _ => false,
    };
    if stem.is_empty() || is_device {
        stem.insert(0, '_');
    }
    (stem, extension.to_owned())
}
