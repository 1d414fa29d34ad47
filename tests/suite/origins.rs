//! An origin that an output records is read back.

use objrush::{Format, Options, Origin, Source};

use crate::support::{Folder, positions};

const TILE: &str = "v 612345.671 5432109.013 231.5\nv 612346 5432109 231\nv 612345 5432110 231\nf 1 2 3\n";

#[test]
fn a_recorded_origin_comes_back_with_the_arrays_unchanged() {
    let folder = Folder::new();
    let auto = Options::new().origin(Origin::Auto).up(objrush::Up::Y);
    let expected = auto.load(Source::bytes(TILE)).unwrap();
    for format in [Format::Obj, Format::Ply, Format::Stl, Format::Dump, Format::Obj8] {
        auto.convert(Source::bytes(TILE), folder.path("out"), format).unwrap();
        for options in [Options::new(), auto.clone(), Options::new().origin(Origin::At([612000.0, 5432000.0, 0.0]))] {
            let mesh = options.load(folder.path("out")).unwrap();
            assert_eq!((mesh.origin(), positions(&mesh)), (expected.origin(), positions(&expected)), "{format}");
        }
        let moved = Options::new().origin(Origin::At([612300.0, 5432100.0, 200.0])).load(folder.path("out")).unwrap();
        assert_eq!(positions(&moved)[1], [46.0, 9.0, 31.0], "{format}");
    }
}

#[test]
fn only_a_leading_comment_of_just_that_form_is_an_origin() {
    for text in ["# origin unknown\nv 1 2 3\n", "# origin 1,2\nv 1 2 3\n", "v 1 2 3\n# origin 1,2,3\n"] {
        assert_eq!(objrush::load(Source::bytes(text)).unwrap().origin(), None);
    }
}
