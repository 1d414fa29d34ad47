//! Encodes a mesh into a [`Sink`], with one file or folder for each format. Nothing here knows an output's path.
//!
//! To add a format, write a module with a `FORMAT` that describes it, and list it in `format.rs`. `stl.rs` is the
//! shortest example. `sections.rs` formats rows on all threads, and `losses.rs` reports what the format leaves out.

mod copies;
mod double_sided;
pub(crate) mod dump;
mod encoder;
#[cfg(feature = "web")]
pub(crate) mod fit;
mod format;
pub(crate) mod gltf;
mod las;
mod losses;
mod obj;
pub(crate) mod obj8;
mod ply;
mod point_text;
#[cfg(feature = "preview")]
pub(crate) mod preview;
mod references;
mod sections;
mod settings;
mod sink;
mod stl;
#[cfg(feature = "web")]
pub(crate) mod tiles;

pub(crate) use self::encoder::Encoder;
pub use self::format::Format;
pub(crate) use self::format::TextureStorage;
pub(crate) use self::settings::WriteSettings;
pub use self::settings::{Nodes, TextureFormat};
pub(crate) use self::sink::{BufferSink, SideFiles, Sink};
