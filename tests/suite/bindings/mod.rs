//! What engines and bindings rely on.
