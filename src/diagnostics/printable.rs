//! Makes a file's bytes safe to show on a terminal.

/// Escapes control characters, those that reorder text, and bytes that are not UTF-8. Tabs become spaces.
pub(crate) fn printable(bytes: &[u8]) -> String {
    let mut shown = String::new();
    for piece in bytes.utf8_chunks() {
        for character in piece.valid().chars() {
            match character {
                '\t' => shown.push(' '),
                '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FEFF}' => {
                    shown.extend(character.escape_unicode())
                }
                _ if character.is_control() => shown.extend(character.escape_default()),
                _ => shown.push(character),
            }
        }
        shown.extend(piece.invalid().escape_ascii().map(char::from));
    }
    shown
}

/// A short printable form of `bytes` in backquotes, for use inside a message.
pub(crate) fn quoted(bytes: &[u8]) -> String {
    const LONGEST: usize = 80;
    let ellipsis = if bytes.len() > LONGEST { "…" } else { "" };
    format!("`{}{ellipsis}`", printable(&bytes[..bytes.len().min(LONGEST)]))
}

pub(crate) fn printable_path(path: &std::path::Path) -> String {
    printable(path.as_os_str().as_encoded_bytes())
}
