//! The values that hold no collection: words, strings, bytes, numbers, times and type descriptors.

/// Fails to compile unless a struct has the words of a layout in `sspur_library::abi::layout`, in the
/// same order.
macro_rules! assert_layout {
    ($own:ident is $layout:ident::$shared:ident { $($field:ident),* }) => {
        const _: () = {
            type Shared = $layout::$shared<i64>;
            assert!(size_of::<$own>() == size_of::<Shared>());
            $(assert!(std::mem::offset_of!($own, $field) == std::mem::offset_of!(Shared, $field));)*
        };
    };
}

mod bytes;
pub mod complex;
pub mod exact;
pub mod guess;
pub mod numbers;
mod ownership;
pub mod random;
mod string;
pub mod time;
mod types;
mod word;

pub use {bytes::*, ownership::*, string::*, types::*, word::*};
