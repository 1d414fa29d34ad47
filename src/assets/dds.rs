//! DDS, of which the first and largest surface is read.

use std::io::{self, Read};

use ddsfile::{DxgiFormat, Header, Header10};

use super::clean::cut_short;
use super::images::check_size;
use super::pixels::{Pixels, normal_blue, zeroed};

const SIGNATURE: &[u8] = b"DDS ";

#[derive(Clone, Copy)]
enum PixelLayout {
    /// Blocks of 4 × 4 pixels: their bytes, and how one becomes RGBA rows of 16 bytes.
    Blocks(usize, fn(&[u8], &mut [u8; 64])),
    /// The bytes of a pixel, and the bits of red, green, blue and alpha.
    Masks(usize, [u32; 4]),
}

const BC1: PixelLayout = PixelLayout::Blocks(8, |block, out| bcdec_rs::bc1(block, out, 16));
const BC2: PixelLayout = PixelLayout::Blocks(16, |block, out| bcdec_rs::bc2(block, out, 16));
const BC3: PixelLayout = PixelLayout::Blocks(16, |block, out| bcdec_rs::bc3(block, out, 16));
const BC4: PixelLayout = PixelLayout::Blocks(8, grey_block::<false>);
const BC4_SIGNED: PixelLayout = PixelLayout::Blocks(8, grey_block::<true>);
const BC5: PixelLayout = PixelLayout::Blocks(16, normal_block::<false>);
const BC5_SIGNED: PixelLayout = PixelLayout::Blocks(16, normal_block::<true>);
const BC7: PixelLayout = PixelLayout::Blocks(16, |block, out| bcdec_rs::bc7(block, out, 16));

fn unsigned(value: u8, is_signed: bool) -> u8 {
    if is_signed { value ^ 0x80 } else { value }
}

fn grey_block<const SIGNED: bool>(block: &[u8], out: &mut [u8; 64]) {
    let mut values = [0; 16];
    bcdec_rs::bc4(block, &mut values, 4, SIGNED);
    *out = bytemuck::cast(values.map(|value| unsigned(value, SIGNED)).map(|grey| [grey, grey, grey, 255]));
}

/// Two channels hold the x and y of normals, so z is computed.
fn normal_block<const SIGNED: bool>(block: &[u8], out: &mut [u8; 64]) {
    let mut values = [[0; 2]; 16];
    bcdec_rs::bc5(block, values.as_flattened_mut(), 8, SIGNED);
    let pairs = values.map(|pair| pair.map(|value| unsigned(value, SIGNED)));
    *out = bytemuck::cast(pairs.map(|[red, green]| [red, green, normal_blue(red, green), 255]));
}

fn read_header(contents: &mut impl Read) -> io::Result<([u64; 2], PixelLayout)> {
    use DxgiFormat::*;
    let unsupported = |format: &str| io::Error::other(format!("its DDS format {format} is not supported"));
    contents.read_exact(&mut [0; SIGNATURE.len()])?;
    let Header { width, height, spf: format, .. } = Header::read(&mut *contents).map_err(io::Error::other)?;
    let layout = match format.fourcc.map(|code| code.0.to_le_bytes()).as_ref() {
        Some(b"DXT1") => BC1,
        Some(b"DXT2" | b"DXT3") => BC2,
        Some(b"DXT4" | b"DXT5") => BC3,
        Some(b"ATI1" | b"BC4U") => BC4,
        Some(b"BC4S") => BC4_SIGNED,
        Some(b"ATI2" | b"BC5U") => BC5,
        Some(b"BC5S") => BC5_SIGNED,
        Some(b"DX10") => match Header10::read(contents).map_err(io::Error::other)?.dxgi_format {
            BC1_Typeless | BC1_UNorm | BC1_UNorm_sRGB => BC1,
            BC2_Typeless | BC2_UNorm | BC2_UNorm_sRGB => BC2,
            BC3_Typeless | BC3_UNorm | BC3_UNorm_sRGB => BC3,
            BC4_Typeless | BC4_UNorm => BC4,
            BC4_SNorm => BC4_SIGNED,
            BC5_Typeless | BC5_UNorm => BC5,
            BC5_SNorm => BC5_SIGNED,
            BC7_Typeless | BC7_UNorm | BC7_UNorm_sRGB => BC7,
            R8G8B8A8_Typeless | R8G8B8A8_UNorm | R8G8B8A8_UNorm_sRGB => {
                PixelLayout::Masks(4, [0xFF, 0xFF00, 0xFF_0000, 0xFF00_0000])
            }
            B8G8R8A8_Typeless | B8G8R8A8_UNorm | B8G8R8A8_UNorm_sRGB => {
                PixelLayout::Masks(4, [0xFF_0000, 0xFF00, 0xFF, 0xFF00_0000])
            }
            B8G8R8X8_Typeless | B8G8R8X8_UNorm | B8G8R8X8_UNorm_sRGB => {
                PixelLayout::Masks(4, [0xFF_0000, 0xFF00, 0xFF, 0])
            }
            R8_UNorm => PixelLayout::Masks(1, [0xFF, 0xFF, 0xFF, 0]),
            other => return Err(unsupported(&format!("{other:?}"))),
        },
        Some(code) => return Err(unsupported(&format!("`{}`", code.escape_ascii()))),
        None => {
            let bits = format.rgb_bit_count.filter(|bits| matches!(bits, 8 | 16 | 24 | 32));
            let bits = bits.ok_or_else(|| unsupported("of alpha or YUV alone"))?;
            let all = u32::MAX >> (32 - bits);
            // Pillow puts the alpha of a two-byte pixel in its fourth byte.
            let alpha = format.a_bit_mask.map_or(0, |mask| if mask & all == 0 { mask >> (32 - bits) } else { mask });
            // Luminance has every bit that alpha has not.
            let grey = all & !alpha;
            let [red, green, blue] =
                [format.r_bit_mask, format.g_bit_mask, format.b_bit_mask].map(|mask| mask.unwrap_or(grey));
            PixelLayout::Masks(bits as usize / 8, [red, green, blue, alpha])
        }
    };
    let size = [width, height].map(u64::from);
    check_size(size)?;
    if size.contains(&0) { Err(io::Error::other("it has no pixels")) } else { Ok((size, layout)) }
}

pub(super) fn size(mut contents: impl Read) -> io::Result<[u64; 2]> {
    read_header(&mut contents).map(|(size, _)| size)
}

/// The bytes of the headers and of all surfaces: each level of detail, of each side of a cube and each layer.
pub(super) fn used_length(file: &[u8]) -> io::Result<usize> {
    let mut surfaces = file;
    let ([width, height], layout) = read_header(&mut surfaces)?;
    let headers = &file[..file.len() - surfaces.len()];
    let field =
        |at: usize| headers.get(at..at + 4).map_or(0, |own| u32::from_le_bytes(bytemuck::pod_read_unaligned(own)));
    let [depth, levels, shape, flags, layers] = [24, 28, 112, 136, 140].map(field);
    let depth = if shape & 0x20_0000 == 0 { 1 } else { u64::from(depth) };
    let sides = if flags & 4 == 0 { (shape & 0xFC00).count_ones().max(1) } else { 6 };
    let level_length = |level: u32| {
        let [width, height, depth] = [width, height, depth].map(|side| (side >> level).max(1));
        depth
            * match layout {
                PixelLayout::Blocks(bytes, _) => width.div_ceil(4) * height.div_ceil(4) * bytes as u64,
                PixelLayout::Masks(bytes, _) => width * height * bytes as u64,
            }
    };
    if level_length(0) > surfaces.len() as u64 {
        return Err(cut_short());
    }
    let layer: u64 = (0..levels.clamp(1, width.max(height).max(depth).ilog2() + 1)).map(level_length).sum();
    let all = layer.saturating_mul(u64::from(sides) * u64::from(layers.max(1)));
    Ok(headers.len() + all.min(surfaces.len() as u64) as usize)
}

pub(super) fn decode(mut contents: impl Read) -> io::Result<Pixels> {
    let (size, layout) = read_header(&mut contents)?;
    let [width, height] = size.map(|side| side as usize);
    let mut data = zeroed(4 * width * height).map_err(|_| io::ErrorKind::OutOfMemory)?;
    match layout {
        PixelLayout::Blocks(bytes, expand) => {
            let mut blocks = vec![0; width.div_ceil(4) * bytes];
            let mut expanded = [0; 64];
            for rows in data.chunks_mut(16 * width) {
                contents.read_exact(&mut blocks)?;
                for (column, block) in blocks.chunks(bytes).enumerate() {
                    expand(block, &mut expanded);
                    let length = 16.min(4 * width - 16 * column);
                    for (row, pixels) in rows.chunks_mut(4 * width).zip(expanded.chunks(16)) {
                        row[16 * column..][..length].copy_from_slice(&pixels[..length]);
                    }
                }
            }
        }
        PixelLayout::Masks(bytes, masks) => {
            let mut stored = vec![0; width * bytes];
            for row in data.as_chunks_mut::<4>().0.chunks_mut(width) {
                contents.read_exact(&mut stored)?;
                for (pixel, own) in row.iter_mut().zip(stored.chunks(bytes)) {
                    let bits = own.iter().rfold(0, |bits, &byte| bits << 8 | u32::from(byte));
                    let scaled = |mask: u32| (u64::from(bits & mask) * 255).checked_div(mask.into()).unwrap_or(0) as u8;
                    *pixel = masks.map(scaled);
                    pixel[3] = if masks[3] == 0 { 255 } else { pixel[3] };
                }
            }
        }
    }
    Ok(Pixels { width, height, channels: 4, data })
}
