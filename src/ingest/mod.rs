//! The one chunk loop and the one merge.

mod settings;

pub use settings::Attribute;
pub(crate) use settings::Settings;
