//! Brings the materials' pictures into the glTF: as they are where it can hold them, and else as PNG.

use std::collections::HashMap;

use super::buffers::{Buffers, uri};
use super::json::ImageJson;
use crate::assets::clean::clean;
use crate::assets::images::{self, ImageKind, LARGEST_FILE};
use crate::assets::pixels::{Light, Opacity, Pixels};
use crate::diagnostics::error::{Error, Result};
use crate::encode::Encoder;
use crate::encode::references::path_or_copy;
use crate::ops::appearance::{Image, TextureCache, warn_unusable};

/// A picture that the glTF has.
#[derive(Clone, Copy)]
pub(super) struct Shown {
    /// An index into the glTF's images.
    pub image: usize,
    pub opacity: Opacity,
}

enum Source {
    Uri(String),
    /// An index into [`Buffers::views`].
    BufferRange(usize, ImageKind),
}

/// A picture on its way in: encoded afresh, or to be taken from its file.
struct Prepared {
    encoded: Option<(Vec<u8>, ImageKind)>,
    opacity: Opacity,
}

pub(super) struct Images {
    /// For each of the texture cache's pictures.
    pub shown: Vec<Option<Shown>>,
    sources: Vec<Source>,
    /// For each of the texture cache's images that was taken as it is.
    taken: HashMap<usize, usize>,
}

impl Images {
    /// Brings in every picture of the texture cache.
    pub fn new<'a>(encoder: &mut Encoder, texture_cache: &'a TextureCache, buffers: &mut Buffers) -> Result<Self> {
        let mut images = Self { shown: vec![None; texture_cache.count()], sources: Vec::new(), taken: HashMap::new() };
        let settings = encoder.settings;
        let as_it_is = |picture: usize| {
            let header = texture_cache.stored(picture)?.1.header;
            (header.kind != ImageKind::Other && !settings.changes_image(&header)).then_some(header)
        };
        // A colour picture that is taken as it is need never be in memory. Without decoders, none can be.
        let needs_no_pixels = |&picture: &usize| {
            as_it_is(picture).is_some() && (texture_cache.light(picture) == Light::Srgb || !cfg!(feature = "images"))
        };
        let (to_survey, to_decode): (Vec<usize>, Vec<usize>) = (0..texture_cache.count()).partition(needs_no_pixels);
        let survey = |(picture, image): (usize, &'a Image)| {
            let opacity = match image.header.kind {
                ImageKind::Png if cfg!(feature = "images") => images::png_opacity(&image.found.asset),
                _ => Ok(if image.header.has_alpha { Opacity::Blended } else { Opacity::Opaque }),
            };
            Ok((picture, image, opacity))
        };
        let context = &encoder.context.clone();
        let stored = to_survey.into_iter().filter_map(|picture| Some((picture, texture_cache.stored(picture)?.1)));
        context.map_in_order(stored, survey, |(picture, image, opacity)| {
            let opacity = opacity.inspect_err(|error| warn_unusable(&image.found, error, encoder.warnings));
            opacity.map_or(Ok(()), |opacity| {
                images.add(encoder, texture_cache, buffers, picture, Prepared { encoded: None, opacity })
            })
        })?;
        let prepare = |picture: usize, mut pixels: Pixels| {
            let light = texture_cache.light(picture);
            let opacity = if light == Light::Srgb { pixels.opacity() } else { Opacity::Opaque };
            if as_it_is(picture).is_some() {
                return Ok(Prepared { encoded: None, opacity });
            }
            if opacity == Opacity::Opaque {
                pixels.drop_alpha();
            }
            let kind = texture_cache.stored(picture).map_or(ImageKind::Png, |(_, image)| image.header.kind);
            let encoded =
                settings.image_encoding(kind).encode(pixels.shrunk(settings.longest_texture_side(), light)?)?;
            Ok(Prepared { encoded: Some(encoded), opacity })
        };
        let mut warnings = std::mem::take(encoder.warnings);
        let add = |picture, prepared| images.add(encoder, texture_cache, buffers, picture, prepared);
        texture_cache.decode(context, to_decode, &mut warnings, prepare, add)?;
        warnings.absorb(encoder.warnings, 0);
        *encoder.warnings = warnings;
        Ok(images)
    }

    fn add(
        &mut self,
        encoder: &mut Encoder,
        texture_cache: &TextureCache,
        buffers: &mut Buffers,
        picture: usize,
        prepared: Prepared,
    ) -> Result<()> {
        let Prepared { encoded, opacity } = prepared;
        let stored = texture_cache.stored(picture).filter(|_| encoded.is_none());
        if let Some(&image) = stored.and_then(|(index, _)| self.taken.get(&index)) {
            self.shown[picture] = Some(Shown { image, opacity });
            return Ok(());
        }
        let beside = match stored.filter(|(_, image)| !buffers.is_embedded() && image.found.asset.on_disk().is_some()) {
            Some((_, image)) => {
                path_or_copy(encoder, std::slice::from_ref(&image.found), texture_cache.light(picture))?
            }
            None => None,
        };
        let source = match (beside, encoded, stored) {
            (Some(path), ..) => Source::Uri(uri(&path)),
            (None, Some((bytes, kind)), _) => Source::BufferRange(buffers.add(encoder, &bytes)?, kind),
            (None, None, Some((_, image))) => {
                let asset = &image.found.asset;
                let cleaned = asset.read(LARGEST_FILE).and_then(|file| clean(&file));
                let (bytes, _) = cleaned.map_err(|error| Error::io("read", error).in_path(asset.path()))?;
                Source::BufferRange(buffers.add(encoder, &bytes)?, image.header.kind)
            }
            (None, None, None) => return Ok(()),
        };
        self.taken.extend(stored.map(|(index, _)| (index, self.sources.len())));
        self.shown[picture] = Some(Shown { image: self.sources.len(), opacity });
        self.sources.push(source);
        Ok(())
    }

    /// The buffers' own views count from `first_view`.
    pub fn describe(&self, first_view: usize) -> impl Iterator<Item = ImageJson<'_>> {
        self.sources.iter().map(move |source| {
            let (uri, view) = match source {
                Source::Uri(uri) => (Some(uri.as_str()), None),
                Source::BufferRange(view, kind) => (None, Some((first_view + view, kind))),
            };
            let mime_type = view.map(|(_, &kind)| if kind == ImageKind::Jpeg { "image/jpeg" } else { "image/png" });
            ImageJson { uri, buffer_view: view.map(|(view, _)| view), mime_type }
        })
    }
}
