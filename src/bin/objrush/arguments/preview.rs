//! The arguments of `objrush preview`.

use std::path::PathBuf;

use clap::Args;
use objrush::{Up, View};

use super::memory::MemoryArguments;
use super::reading::ReadingArguments;
use super::values::choice;

#[derive(Args)]
pub struct PreviewArguments {
    /// The mesh
    #[arg(value_name = "FILE")]
    pub input: PathBuf,
    /// The picture
    #[arg(value_name = "OUT.png")]
    pub output: PathBuf,
    /// The side to look from
    #[arg(long, default_value = "corner", value_parser = choice::<View>())]
    pub view: View,
    /// The axis that points up [default: z for map coordinates, else y]
    #[arg(long, value_parser = choice::<Up>())]
    pub up: Option<Up>,
    /// Colour by a property of the positions or faces, such as intensity, or by x, y or z
    #[arg(long, value_name = "PROPERTY")]
    pub color_by: Option<String>,
    /// The size in pixels, up to 4096 a side
    #[arg(long, value_name = "WIDTHxHEIGHT", default_value = "1024x768", value_parser = size)]
    pub size: (u32, u32),
    #[command(flatten)]
    pub memory: MemoryArguments,
    #[command(flatten)]
    pub reading: ReadingArguments,
}

fn size(text: &str) -> Result<(u32, u32), &'static str> {
    let side = |text: &str| text.parse().ok().filter(|side| (1..=4096).contains(side));
    text.split_once('x')
        .and_then(|(width, height)| side(width).zip(side(height)))
        .ok_or("expected a size such as 1024x768, up to 4096 a side")
}
