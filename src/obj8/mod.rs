//! X-Plane's OBJ8: a typed document that can be read, posed, changed and written.
//!
//! ```
//! use objrush::obj8::{Document, Pose};
//!
//! let door = Document::load("samples/door.obj")?;
//! let open = Pose::new().dataref("demo/door", 1.0);
//! for draw in door.draw_list(&open)? {
//!     println!("{:?}, two-sided: {}", draw.command, draw.state.is_double_sided());
//! }
//! let mesh = door.bake(&open)?;
//! assert_eq!(mesh.faces().len(), 4);
//! # Ok::<(), objrush::Error>(())
//! ```

mod animation;
pub(crate) mod bake;
pub(crate) mod document;
mod draw;
pub(crate) mod keywords;
mod pose;
pub(crate) mod ranges;
pub(crate) mod rig;
mod state;
mod statement;
mod table;
mod validate;
mod walk;

pub use animation::{Key, Matrix, Track, Visibility};
pub(crate) use bake::VertexArrays;
pub use document::{Branch, ColoredPoint, Command, Condition, Document, Lod, Vertex};
pub use draw::Draw;
pub use pose::Pose;
pub use state::{Blend, State};
pub use statement::Statement;
pub use table::Table;
