//! Names C variables after the source's, so that a debugger shows them.

use rustc_hash::FxHashMap;
use sspur_ir::code::Var;
use sspur_ir::primitive::Function;

/// The lower-case words that C, its dialects or its compilers' predefined macros have taken.
const TAKEN: &str = "alignas alignof asm auto bool break case char const constexpr continue default double \
    enum extern float goto i386 inline int linux long main nullptr register restrict short signed sizeof \
    static static_assert struct switch thread_local typedef typeof typeof_unqual union unix unsigned void volatile";

/// Every other name in generated C starts with a capital, `_` or `ss_`. A source name that is not
/// free to use, or that a later binding uses again, gets `$` and a number.
pub(super) fn for_debugger(function: &Function) -> FxHashMap<Var, String> {
    let mut uses = FxHashMap::<&str, u32>::default();
    let names = function.names.iter().map(|(var, name)| {
        let is_free = name.starts_with(char::is_lowercase)
            && !name.starts_with("ss_")
            && !TAKEN.split(' ').any(|word| word == name);
        let count = uses.entry(name).or_default();
        *count += 1;
        (
            *var,
            if is_free && *count == 1 {
                name.to_string()
            } else {
                format!("{name}${count}")
            },
        )
    });
    names.collect()
}
