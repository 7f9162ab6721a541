//! What the core of the runtime may call in its optional parts. Each module declares the functions
//! of the crate of the same name in `native/parts`.
//!
//! A part knows nothing of SSPUR's values. It has its own copy of Rust's library, but the same
//! compiler builds both sides and both allocate with `malloc`, so any Rust value may cross.

/// Declares the functions of a part, and a macro with which the part exports its definitions of
/// them. Each is a symbol of its own, so that a linker can drop those that a program never calls.
macro_rules! part {
    (
        $part:ident, $export:ident;
        $($(#[$doc:meta])* fn $name:ident($($param:ident: $ty:ty),* $(,)?) $(-> $result:ty)?;)*
    ) => {
        $(
            #[doc(hidden)]
            #[allow(non_camel_case_types)]
            pub type $name = fn($($param: $ty),*) $(-> $result)?;
        )*

        // SAFETY: the macro below defines each symbol with the same type. The build links a part
        // into every program that can reach a use of one of its symbols.
        unsafe extern "Rust" {$(
            $(#[$doc])*
            #[link_name = concat!("sspur_part_", stringify!($part), "_", stringify!($name))]
            pub safe static $name: $name;
        )*}

        /// Exports the functions of these names that are in scope.
        #[macro_export]
        macro_rules! $export {
            () => {$(
                const _: () = {
                    #[unsafe(export_name = concat!("sspur_part_", stringify!($part), "_", stringify!($name)))]
                    static EXPORTED: ::sspur_parts::$part::$name = $name;
                };
            )*};
        }
    };
}

pub mod calendar;
pub mod compress;
pub mod crypto;
pub mod db;
pub mod http;
pub mod regex;
