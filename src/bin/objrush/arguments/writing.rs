//! The options that say how an output is written.

use bytesize::ByteSize;
use clap::Args;
use objrush::{Nodes, Options, TextureFormat};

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
    /// Encode textures in this format [default: as they are, and JPEG for a new atlas]
    #[arg(long, value_name = "FORMAT", value_parser = choice::<TextureFormat>())]
    texture_format: Option<TextureFormat>,
    /// Neither cut a crop's textures down, nor bake a simplified scan a new atlas
    #[arg(long)]
    keep_atlases: bool,
    /// To GLB: choose the triangles, texels and JPEG quality that look best in this size, such as 20M
    #[arg(long, value_name = "SIZE")]
    max_size: Option<ByteSize>,
    /// To glTF or 3D Tiles: quantize and compress the geometry, which not every viewer opens
    #[arg(long)]
    compress: bool,
    /// To glTF or 3D Tiles: show the colours as they are, without lighting
    #[arg(long)]
    unlit: bool,
    /// To 3D Tiles: add metres to the heights, such as the geoid's height for heights above sea level
    #[arg(long, value_name = "METRES", default_value_t = 0.0, allow_hyphen_values = true, hide_default_value = true)]
    height_offset: f64,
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
    pub fn apply(&self, mut options: Options) -> Options {
        if let Some(format) = self.texture_format {
            options = options.texture_format(format);
        }
        if let Some(size) = self.max_size {
            options = options.max_size(size.as_u64());
        }
        options
            .keep_atlases(self.keep_atlases)
            .compress(self.compress)
            .unlit(self.unlit)
            .height_offset(self.height_offset)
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
