//! Checks names, types, effects and patterns, and yields a typed tree.
