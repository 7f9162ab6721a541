//! Where generated code finds the parts of a value, in words from its address.

/// The length of a list, or of a string in bytes.
pub const LENGTH: u32 = 0;
/// The address of a list's elements or a string's bytes. It is zero in a list that is a trie.
pub const DATA: u32 = 1;

/// `ss_new1` to `ss_new6` allocate an object and fill it. A larger one comes from `ss_alloc`.
pub const MAX_FILLED_WORDS: usize = 6;

/// The thread-local word that counts the recursive calls under way.
pub const DEPTH_COUNTER: &str = "ss_depth";
