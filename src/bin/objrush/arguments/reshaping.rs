//! The options that change a mesh between reading and writing.

use clap::Args;
use objrush::Options;

use crate::terminal::Failure;

#[derive(Args)]
#[command(next_help_heading = "Reshaping")]
pub struct Reshaping {}

impl Reshaping {
    pub fn apply(&self, options: Options) -> Result<Options, Failure> {
        Ok(options)
    }
}
