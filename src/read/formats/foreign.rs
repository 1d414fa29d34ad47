//! Names the formats that this crate does not read, so that none is misread as point text or called a bad OBJ.

use crate::diagnostics::error::{Error, ErrorKind};
use crate::read::input::Head;
use crate::text::fields::{trim, words};
use crate::text::lines::{BYTE_ORDER_MARK, whole_lines};

/// How much of a file its signature may take.
const LONGEST_SIGNATURE: usize = 2048;

#[derive(Clone, Copy)]
enum Remedy {
    Export,
    Unpack,
    Fetch,
}

/// A kind of file, as a message calls it, and what to do about one.
#[derive(Clone, Copy)]
pub(super) struct Foreign(pub &'static str, Remedy);

const fn model(name: &'static str) -> Foreign {
    Foreign(name, Remedy::Export)
}

const ARCHIVE: Foreign = Foreign("an archive", Remedy::Unpack);
const COLMAP: Foreign = model("a COLMAP reconstruction (its rows have ids, and no fixed number of fields)");
const PACKED_SPLATS: Foreign = model("a file of packed Gaussian splats");
const HTML: Foreign = Foreign("an HTML page", Remedy::Fetch);

/// The bytes that the files of a kind can start with.
type Signatures = &'static [&'static [u8]];

/// Each kind with its extensions and signatures.
const KINDS: &[(Foreign, &[&str], Signatures)] = &[
    (ARCHIVE, &["zip", "7z", "rar", "tar", "tgz"], &[b"PK\x03\x04", b"PK\x05\x06", b"7z\xBC\xAF", b"Rar!\x1A"]),
    (Foreign("an xz archive", Remedy::Unpack), &["xz"], &[b"\xFD7zXZ"]),
    (Foreign("a bzip2 archive", Remedy::Unpack), &["bz2"], &[b"BZh"]),
    (Foreign("a Git LFS pointer (`git lfs pull` replaces it)", Remedy::Fetch), &[], &[b"version https://git-lfs"]),
    (COLMAP, &[], &[]),
    (PACKED_SPLATS, &["splat", "ksplat", "spz", "sog"], &[b"NGSP"]),
    (model("an FBX file"), &["fbx"], &[b"Kaydara FBX", b"; FBX", b"FBXHeaderExtension"]),
    (model("a COLLADA file"), &["dae"], &[b"<COLLADA"]),
    (model("a 3MF file"), &["3mf", "model"], &[]),
    (model("a 3DS file"), &["3ds"], &[]),
    (model("a USD file"), &["usd", "usda", "usdc", "usdz"], &[b"#usda", b"PXR-USDC"]),
    (model("a Blender file"), &["blend"], &[b"BLENDER"]),
    (model("a Draco file"), &["drc"], &[b"DRACO"]),
    (model("a VTK file"), &["vtk", "vtp", "vtu"], &[b"# vtk DataFile", b"<VTKFile"]),
    (model("a VRML or X3D file"), &["wrl", "x3d"], &[b"#VRML", b"#X3D"]),
    (model("a STEP or IFC file"), &["step", "stp", "ifc"], &[b"ISO-10303-21"]),
    (model("an IGES file"), &["iges", "igs"], &[]),
    (model("a DXF or DWG drawing"), &["dxf", "dwg"], &[b"AutoCAD Binary DXF"]),
    (model("a Gmsh mesh"), &["msh"], &[b"$MeshFormat"]),
    (model("a Medit mesh"), &[], &[b"MeshVersionFormatted"]),
    (model("a Bundler reconstruction"), &[], &[b"# Bundle file"]),
    (model("a VisualSFM reconstruction"), &["nvm"], &[b"NVM_V3"]),
];

impl Foreign {
    pub fn is_archive(self) -> bool {
        matches!(self.1, Remedy::Unpack)
    }

    pub fn refusal(self) -> Error {
        self.refusal_of("this")
    }

    pub fn refusal_of(self, subject: &str) -> Error {
        let Self(name, remedy) = self;
        let error = |rest: &str| Error::new(ErrorKind::Unsupported, format!("{subject} is {name}, {rest}"));
        match remedy {
            Remedy::Export => error("which objrush does not read").with_help("export it as PLY, OBJ, glTF, LAS or E57"),
            Remedy::Unpack => error("which objrush cannot open here; unpack it first"),
            Remedy::Fetch => error("and not a mesh").with_help("download the file itself"),
        }
    }

    /// The kind that a file name stands for. `name` is in lower case, without a folder or an extension for compression.
    pub fn of_name(name: &str) -> Option<Self> {
        if matches!(name, "points3d.txt" | "points3d.bin" | "images.bin" | "cameras.bin") {
            return Some(COLMAP);
        }
        let (_, extension) = name.rsplit_once('.')?;
        KINDS.iter().find(|(_, extensions, _)| extensions.contains(&extension)).map(|&(kind, ..)| kind)
    }

    pub fn of_content(head: Head) -> Option<Self> {
        let bytes = &head.bytes[..head.bytes.len().min(LONGEST_SIGNATURE)];
        let start = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes).trim_ascii_start();
        let marked =
            KINDS.iter().find(|(_, _, signatures)| signatures.iter().any(|signature| start.starts_with(signature)));
        if let Some(&(kind, ..)) = marked {
            return Some(kind);
        }
        if matches!(bytes.get(256..262), Some(b"\0ustar")) {
            return Some(ARCHIVE);
        }
        let text = start.to_ascii_lowercase();
        let lines: Vec<&[u8]> = whole_lines(&text, head.is_whole).map(|(line, _)| trim(line)).collect();
        of_markup(&text).or_else(|| of_lines(&lines))
    }
}

fn contains(text: &[u8], word: &str) -> bool {
    memchr::memmem::find(text, word.as_bytes()).is_some()
}

/// `text` is in lower case.
fn of_markup(text: &[u8]) -> Option<Foreign> {
    if text.starts_with(b"<") && (contains(text, "<html") || contains(text, "<!doctype html")) {
        Some(HTML)
    } else if text.starts_with(b"<?xml") {
        Some(model(if contains(text, "<collada") { "a COLLADA file" } else { "XML" }))
    } else if text.strip_prefix(b"{").is_some_and(|rest| rest.trim_ascii_start().starts_with(b"\"")) {
        Some(model("JSON other than glTF"))
    } else {
        None
    }
}

/// The text formats that are mostly rows of numbers. `lines` are in lower case.
fn of_lines(lines: &[&[u8]]) -> Option<Foreign> {
    let mut comments = lines.iter().take_while(|line| line.starts_with(b"#"));
    let filled: Vec<&[u8]> = lines.iter().copied().filter(|line| !line.is_empty() && line[0] != b'#').collect();
    let has_keys = |keys: &[&str]| {
        keys.iter().all(|key| filled.iter().take(12).any(|line| words(line).next() == Some(key.as_bytes())))
    };
    if comments.any(|line| ["track[]", "points2d[]", "params[]"].iter().any(|list| contains(line, list))) {
        Some(COLMAP)
    } else if has_keys(&["ncols", "nrows"]) {
        Some(model("an Esri ASCII grid"))
    } else {
        None
    }
}
