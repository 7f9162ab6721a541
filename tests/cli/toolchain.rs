//! Compilers and linkers other than the default ones.
