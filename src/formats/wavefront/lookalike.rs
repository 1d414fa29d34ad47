//! Says what a file is when it is not OBJ.

pub(super) const STL: &str = "an STL file";
pub(super) const BINARY: &str = "binary data";

/// An archive can hold an OBJ uncompressed, which would read with its first line lost.
pub(super) fn is_archive(head: &[u8]) -> bool {
    let is_tar = matches!(head.get(256..262), Some(b"\0ustar"));
    is_tar || [&b"PK\x03\x04"[..], b"7z\xBC", b"Rar!\x1A"].iter().any(|magic| head.starts_with(magic))
}

/// What the file that starts with `head` looks like.
pub(super) fn resemblance(head: &[u8]) -> Option<&'static str> {
    let text = head.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(head).trim_ascii_start().to_ascii_lowercase();
    let holds = |word: &[u8]| memchr::memmem::find(&text, word).is_some();
    let is_binary = text.iter().rev().skip_while(|&&byte| byte == 0).any(|&byte| byte < 9);
    Some(match head {
        _ if text.starts_with(b"version https://git-lfs") => "a Git LFS pointer; `git lfs pull` fetches the real file",
        _ if text.starts_with(b"<") && (holds(b"<html") || holds(b"<!doctype html")) => "an HTML page",
        _ if text.starts_with(b"<") => "XML or HTML",
        _ if text.starts_with(b"solid") => STL,
        _ if text.starts_with(b"ply") => "a PLY file",
        _ if text.starts_with(b"{") => "JSON, such as glTF",
        [b'g', b'l', b'T', b'F', ..] => "a GLB file",
        _ if text.starts_with(b"kaydara fbx") || text.starts_with(b"; fbx") => "an FBX file",
        [0x7F, b'E', b'L', b'F', ..] | [0xCE | 0xCF, 0xFA, 0xED, 0xFE, ..] | [b'B', b'C', 0xC0, 0xDE, ..] => {
            "a compiler's object file"
        }
        [0x4C, 0x01, ..] | [0x64, 0x86 | 0xAA, ..] | [0, 0, 0xFF, 0xFF, ..] => "a compiler's object file",
        [0xFD, b'7', b'z', ..] | [b'B', b'Z', b'h', ..] => "xz or bzip2; decompress it, or pipe it in",
        [1..=127, 0, 1..=127, 0, 1..=127, 0, ..] | [0, 1..=127, 0, 1..=127, 0, 1..=127, ..] => {
            "UTF-16 without a byte order mark"
        }
        _ if is_binary => BINARY,
        _ if holds(b"newmtl") => "a material library",
        _ => return None,
    })
}
