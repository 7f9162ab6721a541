//! The table of built-in functions, and the layout of values.
