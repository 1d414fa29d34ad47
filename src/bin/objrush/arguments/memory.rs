//! The options that bound the memory of a command.

use std::path::PathBuf;

use bytesize::ByteSize;
use clap::{Args, ValueHint};
use objrush::Options;

use crate::advice;
use crate::terminal::Failure;

#[derive(Args)]
#[command(next_help_heading = "Memory")]
pub struct MemoryArguments {
    /// The memory to work in, for all threads together [default: 1G]
    #[arg(long, value_name = "SIZE")]
    memory: Option<ByteSize>,
    /// The folder for what does not fit in that memory [default: the output's, else the system's temporary folder]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    scratch: Option<PathBuf>,
}

impl MemoryArguments {
    /// Call this last. It also checks all the options, so that a bad value is a usage error before any input is read.
    pub fn apply(&self, mut options: Options) -> Result<Options, Failure> {
        if let Some(size) = self.memory {
            options = options.memory(size.as_u64());
        }
        if let Some(folder) = &self.scratch {
            options = options.scratch(folder);
        }
        options.check_steps().map_err(|error| Failure::Usage(advice::error(&error)))?;
        Ok(options)
    }
}
