//! Proves run-time checks unnecessary, by intervals and Z3.
