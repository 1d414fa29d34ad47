//! The colours that binary STL keeps in the two spare bytes of each triangle, at five bits a channel.

use crate::mesh::DataType;
use crate::mesh::properties::Owner;
use crate::read::ingest::{ChunkMesh, ExtraColumn, InputLayout};

const TOP_BIT: u16 = 0x8000;
const WHITE: [f32; 3] = [1.0; 3];

#[derive(Clone, Copy)]
pub(super) enum ColorConvention {
    /// VisCAM and SolidView, and MeshLab with its plain title: the top bit says that there is a colour, and blue has the
    /// lowest bits.
    VisCam,
    /// Materialise Magics: the top bit says that the triangle has the colour in the title, and red has the lowest bits.
    Materialise { default: [f32; 3] },
    /// MeshLab with a title like that of Materialise: red has the lowest bits, but the top bit is as for VisCAM.
    MeshLab,
    /// A colour in the title, over triangles whose spare bytes the writer left at zero. They are not meant to be black.
    Uniform([f32; 3]),
}

impl ColorConvention {
    pub fn of_title(title: &[u8]) -> Self {
        let rest = memchr::memmem::find(title, b"COLOR=").map_or(&[][..], |start| &title[start + 6..]);
        match *rest {
            // Materialise has four bytes of colour, and MeshLab these three.
            _ if rest.starts_with(b"\x7F\x7F\x7F MATERIAL=") => Self::MeshLab,
            [red, green, blue, _, ..] => {
                Self::Materialise { default: [red, green, blue].map(|byte| f32::from(byte) / 255.0) }
            }
            _ => Self::VisCam,
        }
    }

    /// Whether triangles can have a colour, given the bits that any of them has set.
    pub fn may_color(self, bits: u16) -> bool {
        bits & TOP_BIT != 0 || matches!(self, Self::Materialise { .. } | Self::Uniform(_))
    }

    fn color(self, bits: u16) -> [f32; 3] {
        let [low, middle, high] = [0, 5, 10].map(|shift| f32::from(bits >> shift & 31) / 31.0);
        match (self, bits & TOP_BIT != 0) {
            (Self::VisCam, true) => [high, middle, low],
            (Self::VisCam | Self::MeshLab, false) => WHITE,
            (Self::Materialise { default } | Self::Uniform(default), true) => default,
            (Self::Uniform(default), false) if bits == 0 => default,
            (Self::MeshLab, true) | (Self::Materialise { .. } | Self::Uniform(_), false) => [low, middle, high],
        }
    }

    /// Gives a part's triangles their colours. White ones need none, so a file that is all white has no colours.
    pub fn apply(self, bits: impl ExactSizeIterator<Item = u16> + Clone, part: &mut ChunkMesh) {
        if bits.clone().all(|bits| self.color(bits) == WHITE) {
            return;
        }
        for (channel, extra) in part.extra_columns.iter_mut().enumerate() {
            for (slot, bits) in extra.lengthen::<f32>(bits.len()).iter_mut().zip(bits.clone()) {
                *slot = self.color(bits)[channel];
            }
        }
    }
}

pub(super) fn declare(layout: &mut InputLayout) {
    for name in ["red", "green", "blue"] {
        layout
            .extra_columns
            .push(ExtraColumn { filler: 1f32.to_bits(), ..ExtraColumn::property(Owner::Face, name, DataType::F32) });
    }
}
