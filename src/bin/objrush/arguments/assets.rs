//! The options that say where libraries and textures are found.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use objrush::Options;

use crate::terminal::Failure;

#[derive(Args)]
#[command(next_help_heading = "Libraries and textures")]
pub struct Assets {
    /// Where material libraries and textures are looked for [default: the input's folder]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    assets: Option<PathBuf>,
}

impl Assets {
    pub fn apply(&self, options: Options) -> Result<Options, Failure> {
        Ok(self.assets.iter().fold(options, Options::assets))
    }
}
