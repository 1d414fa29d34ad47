//! Which keywords each kind of call obeys. It must refuse the others, so that none is ignored.

use super::argument::Refusal;

/// What a call does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    /// Reads a file as it is: streaming, summarising and checking.
    Read,
    /// Reads a file and applies the steps.
    Load,
    /// Reads a file and draws it.
    Preview,
    /// Reads files, applies the steps and writes.
    Convert,
    /// Applies the steps to a mesh.
    Reshape,
    /// Applies the steps to a mesh and writes it.
    Save,
    /// Draws a mesh.
    Draw,
    /// Any other work on a mesh.
    Compute,
}

impl Call {
    /// Fails unless the call obeys `keyword`, which its user spells `name`.
    pub fn check(self, keyword: &str, name: &str) -> Result<(), Refusal> {
        use Call::*;
        let (calls, purpose): (&[Call], &str) = match keyword {
            "threads" | "progress" => return Ok(()),
            "backend" | "io" | "chunk_size" | "color_scale" | "skip_invalid" | "memory_limit" | "lod" | "datarefs"
            | "conditions" | "input_format" | "entry" | "columns" | "encoding" | "assets" | "confine_assets"
            | "asset_files" | "load_materials" => (&[Read, Load, Preview, Convert], "reading a file"),
            "precision" | "origin" | "without" => {
                (&[Read, Load, Preview, Convert, Reshape, Save], "reading, reshaping and saving")
            }
            "strict" => (&[Read, Load, Preview, Convert, Reshape, Save, Draw], "calls that can warn"),
            // Reading and drawing refuse these themselves, with an error that says why.
            "crop" | "weld" | "simplify" | "max_error" | "scale" | "to_up" => {
                (&[Read, Load, Preview, Convert, Reshape, Save, Draw], "reshaping")
            }
            "up" => (&[Load, Preview, Convert, Reshape, Save, Draw], "reshaping and drawing"),
            "memory" | "scratch" => (&[Load, Convert, Reshape, Save], "reshaping and measuring"),
            "batch_origin" | "max_texture" | "copy_textures" | "keep_texture_paths" | "bake_colors"
            | "double_sided" | "nodes" | "animate" | "split_textures" => (&[Convert, Save], "writing a mesh"),
            _ => return Err(Refusal::Type(format!("there is no option {name}"))),
        };
        if calls.contains(&self) {
            Ok(())
        } else if self == Compute {
            Err(Refusal::Type(format!("this call takes threads and progress, but not {name}")))
        } else {
            Err(Refusal::Type(format!("this call does not take {name}, which is for {purpose}")))
        }
    }
}
