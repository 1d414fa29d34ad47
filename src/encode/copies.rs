//! Copies of textures beside an output: real images only, without metadata, under safe names that replace nothing.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use super::Export;
use crate::assets::Found;
use crate::assets::clean::{ImageFormat, clean};
use crate::assets::images::{self, Kind, LARGEST_FILE};
use crate::assets::pixels::Light;
use crate::diagnostics::error::{Error, Result};

/// File systems take 255 bytes, and a number and an extension follow.
const LONGEST_STEM: usize = 200;

/// The name, length and checksum of each copy so far, by its name in lower case, since some file systems ignore case.
#[derive(Default)]
pub(super) struct Copies(HashMap<String, (String, (usize, u32))>);

struct Copy {
    bytes: Vec<u8>,
    stem: String,
    extension: String,
    /// The real path of the file that it was made from, unless its pixels differ.
    original: Option<PathBuf>,
}

impl Copy {
    fn new(file: &Found, bytes: Vec<u8>, format: ImageFormat) -> Self {
        let (stem, extension) = safe_name(file.asset.path(), format);
        Self { bytes, stem, extension, original: None }
    }

    /// `wood.png`, then `wood_1.png`.
    fn name(&self, number: u32) -> String {
        let Self { stem, extension, .. } = self;
        if number == 0 { format!("{stem}.{extension}") } else { format!("{stem}_{number}.{extension}") }
    }

    fn checksum(&self) -> (usize, u32) {
        (self.bytes.len(), crc32fast::hash(&self.bytes))
    }

    /// Whether the existing file at `path` serves as this copy.
    fn is_at(&self, path: &Path) -> bool {
        // A link may lead where a reader of the output will not follow.
        if path.is_symlink() {
            return false;
        }
        let Ok(real) = path.canonicalize() else { return false };
        self.original.as_ref() == Some(&real)
            || (real.metadata().is_ok_and(|own| own.is_file() && own.len() == self.bytes.len() as u64)
                && std::fs::read(real).is_ok_and(|own| own == self.bytes))
    }
}

impl Export<'_> {
    pub(super) fn is_too_large(&self, file: &Found) -> bool {
        let passes =
            |most: u32| images::inspect(&file.asset).is_ok_and(|own| own.size.iter().any(|&side| side > most as usize));
        self.settings.max_texture.is_some_and(|most| passes(most.get()))
    }

    /// Fails for a file that is no image, so that a path cannot pull any other file into the output's folder.
    fn copy_of(&self, file: &Found, light: Light) -> io::Result<Copy> {
        let header = images::inspect(&file.asset)?;
        let Some(most) = self.settings.max_texture.filter(|_| self.is_too_large(file)) else {
            let (bytes, format) = clean(&file.asset.read(LARGEST_FILE)?)?;
            let original = file.real_path().map(Path::to_owned);
            return Ok(Copy { original, ..Copy::new(file, bytes, format) });
        };
        let pixels = images::decode(&file.asset)?.shrunk(most.get() as usize, light).map_err(io::Error::other)?;
        let format = if header.kind == Kind::Jpeg { ImageFormat::Jpeg } else { ImageFormat::Png };
        Ok(Copy::new(file, images::encode(&pixels, header.kind)?, format))
    }

    /// Copies a texture or its tiles, and returns the name of the first copy. A name that another file has gets a
    /// number, which tiles share. `None`, with a warning, if one of them is no usable image.
    pub(super) fn copy(&mut self, files: &[Found], light: Light) -> Result<Option<Vec<u8>>> {
        let mut copies = Vec::new();
        for file in files {
            self.context.check_cancelled()?;
            match self.copy_of(file, light) {
                Ok(copy) => copies.push(copy),
                Err(error) => {
                    crate::ops::appearance::warn_unusable(file, &error, &mut self.warnings);
                    return Ok(None);
                }
            }
        }
        // Other conversions into this folder must see the names that are taken here.
        self.take_turn()?;
        let fits = |copy: &Copy, number: u32| {
            let name = copy.name(number);
            let path = self.path.with_file_name(&name);
            match self.copies.0.get(&name.to_lowercase()) {
                Some(known) => *known == (name, copy.checksum()),
                None => path != self.path && (path.symlink_metadata().is_err() || copy.is_at(&path)),
            }
        };
        let number = (0..u32::MAX).find(|&number| copies.iter().all(|copy| fits(copy, number)));
        let number = number.ok_or_else(|| Error::invalid("no name is free for the copy of a texture"))?;
        for copy in &copies {
            let name = copy.name(number);
            let path = self.path.with_file_name(&name);
            let is_new = self.copies.0.insert(name.to_lowercase(), (name, copy.checksum())).is_none();
            if is_new && path.symlink_metadata().is_err() {
                let mut output = self.create(&path)?;
                output.write_at(&copy.bytes, 0)?;
                output.close()?;
                self.outputs.insert(0, output);
            }
        }
        Ok(Some(copies[0].name(number).into()))
    }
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
