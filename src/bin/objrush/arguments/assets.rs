//! The options that say where libraries and textures are found.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use objrush::Options;

use crate::terminal::Failure;

#[derive(Args)]
#[command(next_help_heading = "Libraries and textures")]
pub struct AssetArguments {
    /// One more folder in which material libraries and textures are looked for and may be opened
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    assets: Option<PathBuf>,
    /// Open libraries and textures only in the input's folder and --assets, not in the parent or ../textures
    #[arg(long)]
    confine_assets: bool,
    /// The encoding of names and paths, such as gbk, shift_jis or windows-1252 [default: utf-8]
    #[arg(long, value_name = "LABEL", value_parser = label)]
    encoding: Option<String>,
}

fn label(text: &str) -> Result<String, &'static str> {
    let known = Options::new().encoding(text).map(|_| text.to_owned());
    known.map_err(|_| "expected a WHATWG label, such as gbk, shift_jis or windows-1252")
}

impl AssetArguments {
    pub fn apply(&self, mut options: Options) -> Result<Options, Failure> {
        if let Some(folder) = &self.assets {
            options = options.assets(folder);
        }
        if let Some(label) = &self.encoding {
            options = options.encoding(label)?;
        }
        Ok(options.confine_assets(self.confine_assets))
    }
}
