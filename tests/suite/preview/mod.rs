//! What a preview shows.

mod clouds;
mod depth;
mod framing;
mod surfaces;

use objrush::{Options, Preview, View, Warning};

use crate::support::Folder;

const SIDE: u32 = 100;

/// A square picture, in which a square model that is seen from the front reaches from 4 to 96.
struct Picture {
    pixels: image::RgbImage,
    warnings: Vec<Warning>,
}

impl Picture {
    /// Draws `m.obj`.
    fn of(folder: &Folder, view: View) -> Self {
        Self::with(&Options::new(), folder, view)
    }

    fn with(options: &Options, folder: &Folder, view: View) -> Self {
        Self::drawn(&options.clone().up(objrush::Up::Y), folder, Preview::new().view(view))
    }

    fn drawn(options: &Options, folder: &Folder, preview: Preview) -> Self {
        let preview = preview.size(SIDE, SIDE);
        let summary = options.preview(folder.path("m.obj"), folder.path("out.png"), &preview).unwrap();
        let pixels = image::load_from_memory(&folder.read("out.png")).unwrap().into_rgb8();
        Self { pixels, warnings: summary.warnings().to_vec() }
    }

    fn of_text(text: &str, view: View) -> Self {
        let folder = Folder::new();
        folder.write("m.obj", text);
        Self::of(&folder, view)
    }

    fn of_text_with(text: &str, options: &Options, preview: Preview) -> Self {
        let folder = Folder::new();
        folder.write("m.obj", text);
        Self::drawn(options, &folder, preview)
    }

    fn at(&self, x: u32, y: u32) -> [u8; 3] {
        self.pixels.get_pixel(x, y).0
    }

    /// The bright channels of a pixel, such as `rg` for yellow. The background has none.
    fn hue(&self, x: u32, y: u32) -> String {
        "rgb".chars().zip(self.at(x, y)).filter(|&(_, value)| value > 100).map(|(name, _)| name).collect()
    }

    /// Top left, top right, bottom left and bottom right.
    fn quarters(&self) -> [String; 4] {
        [[25, 25], [75, 25], [25, 75], [75, 75]].map(|[x, y]| self.hue(x, y))
    }

    /// How many pixels have this hue.
    fn count(&self, hue: &str) -> usize {
        self.pixels.enumerate_pixels().filter(|&(x, y, _)| self.hue(x, y) == hue).count()
    }
}
