//! What makes and searches text: the methods of `Str`, regular expressions, display and templates.

pub mod display;
pub mod locale;
pub mod methods;
pub mod positions;
pub mod regex;
pub mod specifier;
pub mod template;
