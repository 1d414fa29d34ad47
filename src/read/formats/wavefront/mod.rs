//! Wavefront OBJ.

mod corners;
mod fast;
mod fast_faces;
mod fast_interleaved;
mod fast_vertices;
mod lookalike;
mod parser;
mod reader;
mod vertices;

pub(super) const READER: super::FormatReader = super::FormatReader {
    recognise: reader::recognise,
    count_positions: Some(reader::count_positions),
    read: reader::read,
};
