//! What the packages for Python, C and JavaScript share. It uses only the public API of objrush.
