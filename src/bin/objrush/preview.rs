//! `objrush preview`.

use objrush::Preview;

use crate::arguments::PreviewArguments;
use crate::files;
use crate::terminal::{Failure, Outcome};

pub fn run(arguments: &PreviewArguments) -> Outcome {
    if arguments.output.extension().is_some_and(|extension| !extension.eq_ignore_ascii_case("png")) {
        return Err(Failure::Usage("a preview is a PNG, so its name must end in .png".into()));
    }
    let mut options = arguments.reading.start()?;
    let (width, height) = arguments.size;
    let mut preview = Preview::new().size(width, height).view(arguments.view);
    if let Some(up) = arguments.up {
        options = options.up(up);
    }
    if let Some(property) = &arguments.color_by {
        preview = preview.color_by(property);
    }
    files::write_to(&arguments.output, arguments.memory.apply(options)?, |options, output| {
        options.preview(files::source(&arguments.input), output, &preview)
    })
}
