//! The options that say how an output is written.

use clap::Args;
use objrush::{Nodes, Options};

use super::values::choice;

#[derive(Args)]
#[command(next_help_heading = "Writing")]
pub struct WritingArguments {
    /// Put copies of the textures beside an output that only names them
    #[arg(long)]
    copy_textures: bool,
    /// Never copy textures: name them where they are, even if reading the output then needs --assets
    #[arg(long, conflicts_with = "copy_textures")]
    keep_texture_paths: bool,
    /// Shrink textures to at most this many pixels a side
    #[arg(long, value_name = "PIXELS", value_parser = clap::value_parser!(u32).range(1..))]
    max_texture: Option<u32>,
    /// Sample textures and material colours into vertex colours, before any reshaping
    #[arg(long)]
    bake_colors: bool,
    /// Mark every material as seen from both sides
    #[arg(long)]
    double_sided: bool,
    /// What gets a node of its own in glTF
    #[arg(long, default_value = "group", value_parser = choice::<Nodes>())]
    nodes: Nodes,
    /// From OBJ8 to glTF: keep the animation, as one for each dataref
    #[arg(long)]
    animate: bool,
    /// To OBJ8: write one file for each texture
    #[arg(long)]
    split_textures: bool,
}

impl WritingArguments {
    pub fn apply(&self, options: Options) -> Options {
        options
            .copy_textures(self.copy_textures)
            .keep_texture_paths(self.keep_texture_paths)
            .max_texture(self.max_texture.unwrap_or(0))
            .bake_colors(self.bake_colors)
            .double_sided(self.double_sided)
            .nodes(self.nodes)
            .animate(self.animate)
            .split_textures(self.split_textures)
    }
}
