//! The options that say how an output is written.

use clap::Args;
use objrush::Options;

use crate::terminal::Failure;

#[derive(Args)]
#[command(next_help_heading = "Writing")]
pub struct Writing {}

impl Writing {
    pub fn apply(&self, options: Options) -> Result<Options, Failure> {
        Ok(options)
    }
}
