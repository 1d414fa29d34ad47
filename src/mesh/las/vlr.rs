//! Variable-length records (VLRs), which precede the points, and extended ones (EVLRs), which follow them.

use super::{padded, unpadded, value_at};

pub(crate) const PROJECTION: &str = "LASF_Projection";
pub(crate) const EXTRA_BYTES: (&str, u16) = ("LASF_Spec", 4);
pub(crate) const LASZIP: (&str, u16) = ("laszip encoded", 22204);

#[derive(Clone, Debug)]
pub(crate) struct Vlr {
    pub is_extended: bool,
    user: [u8; 16],
    pub id: u16,
    description: [u8; 32],
    pub data: Vec<u8>,
}

/// What a VLR is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum VlrRole {
    Crs,
    ExtraBytes,
    Compression,
    /// It says where points lie in the file, and so is true of no other file.
    SpatialIndex,
    Waveforms,
    Other,
}

impl Vlr {
    /// It is extended if its data is too long for the other kind.
    pub fn new((user, id): (&str, u16), description: &str, data: Vec<u8>) -> Self {
        let is_extended = data.len() > u16::MAX.into();
        Self { is_extended, user: padded(user), id, description: padded(description), data }
    }

    pub const fn header_bytes(is_extended: bool) -> usize {
        if is_extended { 60 } else { 54 }
    }

    /// The record whose header starts `bytes`, without its data, and the length of the data.
    pub fn parse_header(bytes: &[u8], is_extended: bool) -> Option<(Self, u64)> {
        let header = bytes.get(..Self::header_bytes(is_extended))?;
        let length = if is_extended { value_at(header, 20) } else { value_at::<u16>(header, 20).into() };
        let description = value_at(header, header.len() - 32);
        let vlr =
            Self { is_extended, user: value_at(header, 2), id: value_at(header, 18), description, data: Vec::new() };
        Some((vlr, length))
    }

    /// Takes the record that `bytes` starts with, if it is whole.
    pub fn take(bytes: &mut &[u8], is_extended: bool) -> Option<Self> {
        let (vlr, length) = Self::parse_header(bytes, is_extended)?;
        let (data, rest) = bytes[Self::header_bytes(is_extended)..].split_at_checked(length.try_into().ok()?)?;
        *bytes = rest;
        Some(Self { data: data.to_vec(), ..vlr })
    }

    /// Appends it as LAS 1.`minor` has it.
    pub fn write(&self, minor: u8, out: &mut Vec<u8>) {
        let signature: u16 = if minor == 0 { 0xAABB } else { 0 };
        out.extend(signature.to_le_bytes());
        out.extend(self.user);
        out.extend(self.id.to_le_bytes());
        out.extend(&(self.data.len() as u64).to_le_bytes()[..if self.is_extended { 8 } else { 2 }]);
        out.extend(self.description);
        out.extend(&self.data);
    }

    pub fn user(&self) -> &[u8] {
        unpadded(&self.user).trim_ascii_end()
    }

    pub fn role(&self) -> VlrRole {
        match (str::from_utf8(self.user()).unwrap_or_default(), self.id) {
            (PROJECTION, _) | ("liblas", 2112) => VlrRole::Crs,
            EXTRA_BYTES => VlrRole::ExtraBytes,
            LASZIP => VlrRole::Compression,
            ("copc", _) | ("entwine", 1 | 1000) | ("LAStools", 30) => VlrRole::SpatialIndex,
            // Leica has misspelled the user.
            ("LASF_Spec" | "LAS_Spec", 65535) => VlrRole::Waveforms,
            _ => VlrRole::Other,
        }
    }
}
