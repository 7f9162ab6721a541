//! Source text to a syntax tree.
