//! Names C variables after the source's, so that a debugger shows them.

use super::globals::c_type;
use rustc_hash::FxHashMap;
use sspur_ir::code::{Kind, Var};
use sspur_ir::primitive::Function;
use std::fmt::Write;

/// The lower-case words that C, its dialects or its compilers' predefined macros have taken.
const TAKEN: &str = "alignas alignof asm auto bool break case char const constexpr continue default double \
    enum extern float goto i386 inline int linux long main nullptr register restrict short signed sizeof \
    static static_assert struct switch thread_local typedef typeof typeof_unqual union unix unsigned void volatile";

/// A variable that is no plain number has its descriptor beside it, which is zero until it is bound,
/// and the function that shows it. `src/bin/sspur/debug.py` reads these.
pub(super) const TYPES: &str = "struct Value{W value,type;W(*show)(W,W);};\
    struct Float{double value;W type;W(*show)(W,W);};struct Cell{W value,type;W(*show)(W,W);}";
pub(super) const SHOW: &str = "ss_trait_show";

#[derive(Default)]
pub(super) struct Names {
    places: FxHashMap<Var, String>,
    /// A parameter is `P$NAME`, after the variable that it is copied to.
    parameters: FxHashMap<Var, String>,
    pub declarations: String,
}

impl Names {
    /// Every other name in generated C starts with a capital, `_` or `ss_`. A source name that is not
    /// free to use, or that a later binding uses again, gets `$` and a number.
    pub fn for_debugger(function: &Function) -> Names {
        let (mut names, mut uses) = (Names::default(), FxHashMap::<&str, u32>::default());
        for named in &function.names {
            let source = named.name.as_str();
            let is_free = source.starts_with(char::is_lowercase)
                && !source.starts_with("ss_")
                && !TAKEN.split(' ').any(|word| word == source);
            let count = uses.entry(source).or_default();
            *count += 1;
            let name = match is_free && *count == 1 {
                true => source.to_string(),
                false => format!("{source}${count}"),
            };
            if let Some(parameter) = named.parameter {
                let place = names.parameters.entry(parameter);
                place.or_insert_with(|| format!("P${name}"));
            }
            let kind = function.vars[named.value.0 as usize];
            let Some(descriptor) = named.descriptor else {
                let _ = write!(names.declarations, "{} {name}=0;", c_type(kind));
                names.places.insert(named.value, name);
                continue;
            };
            let tag = match (named.is_in_cell, kind) {
                (true, _) => "Cell",
                (false, Kind::Word) => "Value",
                (false, Kind::Float) => "Float",
            };
            let _ = write!(names.declarations, "struct {tag} {name}={{0,0,{SHOW}}};");
            names.places.insert(named.value, format!("{name}.value"));
            names.places.insert(descriptor, format!("{name}.type"));
        }
        names
    }

    /// Whether [`Names::declarations`] has room for `var`.
    pub fn declares(&self, var: Var) -> bool {
        self.places.contains_key(&var)
    }

    pub fn of(&self, var: Var) -> String {
        let name = self.places.get(&var).or_else(|| self.parameters.get(&var));
        name.cloned().unwrap_or_else(|| format!("V{}", var.0))
    }
}
