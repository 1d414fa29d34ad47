//! The TIFFs that the image crate turns down: YCbCr, as surveys have with JPEG compression, and grey with alpha.

use std::io::{self, Read, Seek};

use tiff::decoder::{Decoder, Limits};
use tiff::tags::Tag;
use tiff::{ColorType, TiffResult};

use super::images::check_size;
use super::pixels::{Pixels, zeroed};

/// `None` for any other image.
fn channels(decoder: &mut Decoder<impl Read + Seek>) -> Option<usize> {
    let has_planes = decoder.get_tag_u32(Tag::PlanarConfiguration).is_ok_and(|layout| layout == 2);
    match decoder.colortype().ok().filter(|_| !has_planes)? {
        ColorType::YCbCr(8) => Some(3),
        ColorType::Multiband { bit_depth: 8, num_samples: 2 } => Some(2),
        _ => None,
    }
}

/// Its size, if the file is one of these.
pub(super) fn size(contents: &mut (impl Read + Seek)) -> io::Result<Option<[u64; 2]>> {
    let size =
        Decoder::new(&mut *contents).ok().and_then(|mut decoder| channels(&mut decoder).and(decoder.dimensions().ok()));
    contents.rewind()?;
    let size = size.map(|size| <[u32; 2]>::from(size).map(u64::from));
    size.map(|size| check_size(size).map(|()| size)).transpose()
}

pub(super) fn decode(contents: impl Read + Seek) -> TiffResult<Pixels> {
    let mut limits = Limits::default();
    // One strip may be the whole of the largest image.
    limits.intermediate_buffer_size = 1 << 30;
    limits.decoding_buffer_size = 1 << 30;
    let mut decoder = Decoder::new(contents)?.with_limits(limits);
    let [width, height] = <[u32; 2]>::from(decoder.dimensions()?).map(|side| side as usize);
    let channels = channels(&mut decoder).ok_or_else(|| io::Error::other("it has changed"))?;
    let mut data = zeroed(width * height * channels).map_err(io::Error::other)?;
    decoder.read_image_bytes(&mut data)?;
    if channels == 3 {
        for pixel in data.as_chunks_mut::<3>().0 {
            let luma = f32::from(pixel[0]) + 0.5;
            let [blue, red] = [pixel[1], pixel[2]].map(|chroma| f32::from(chroma) - 128.0);
            *pixel = [luma + 1.402 * red, luma - 0.344_136 * blue - 0.714_136 * red, luma + 1.772 * blue]
                .map(|own| own as u8);
        }
    }
    Ok(Pixels { width, height, channels, data })
}
