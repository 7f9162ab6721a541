//! Writes the definitions of the library's records and sums as Rust, for
//! `src/values/types/library.rs`. They are laid out as those of a program's types are.

use sspur_library::abi::{self, Kind, LibraryDefinition, layout};

/// The statics written so far.
#[derive(Default)]
struct Data(Vec<String>);

pub fn rust() -> String {
    let mut data = Data::default();
    for definition in abi::definitions() {
        data.definition(&definition);
    }
    data.0.concat()
}

fn number(value: usize) -> String {
    format!("number({value})")
}

fn head(kind: Kind, arguments: usize, extra: String) -> Vec<String> {
    let head = layout::Descriptor {
        kind: number(kind as usize),
        argument_count: number(arguments),
        extra,
    };
    head.words()
}

impl Data {
    fn object(&mut self, words: Vec<String>) -> String {
        let (name, count, words) = (self.0.len(), words.len(), words.join(", "));
        self.0
            .push(format!("static D{name}: [Word; {count}] = [{words}];\n"));
        format!("address(&raw const D{name}, 0)")
    }

    fn text(&mut self, text: &str) -> String {
        let text = layout::Text {
            len: number(text.len()),
            data: format!("address({text:?}.as_ptr(), 0)"),
            characters: number(text.chars().count()),
            buffer: number(0),
        };
        self.object(text.words())
    }

    fn descriptor(&mut self, written: &str, generics: &[&str]) -> String {
        let (name, arguments) = abi::parts_of(written);
        if let Some(position) = generics.iter().position(|generic| *generic == name) {
            return number(abi::FIRST_PARAMETER as usize + position);
        }
        let kind = Kind::of(name).unwrap_or(Kind::Tuple);
        assert!(kind != Kind::Named, "a field cannot be a {name}");
        if !kind.has_arguments() {
            return number(kind as usize);
        }
        let mut words = head(kind, arguments.len(), number(0));
        words.extend(arguments.iter().map(|it| self.descriptor(it, generics)));
        self.object(words)
    }

    fn definition(&mut self, ty: &LibraryDefinition) {
        let symbol = abi::definition_symbol(ty.name);
        let own = format!("address(&raw const {symbol}, {})", abi::FIRST_ARGUMENT);
        let definition = layout::Definition {
            shape: number(ty.shape as usize),
            derives_eq: number(0),
            has_refinements: number(0),
            name: self.text(ty.name),
            methods: number(0),
            variant_count: number(ty.variants.len()),
        };
        let mut words = [head(Kind::Named, 0, own), definition.words()].concat();
        for &(name, fields) in &ty.variants {
            let variant = layout::Variant {
                name: self.text(name),
                rank: number(ty.variants.iter().filter(|other| other.0 < name).count()),
                field_count: number(fields.len()),
            };
            let mut variant = variant.words();
            for (name, written) in fields {
                let field = layout::Field {
                    name: self.text(name),
                    ty: self.descriptor(written, ty.generics),
                    clause: number(0),
                };
                variant.extend(field.words());
            }
            words.push(self.object(variant));
        }
        let (count, words) = (words.len(), words.join(", "));
        self.0.push(format!(
            "#[unsafe(no_mangle)] pub static {symbol}: [Word; {count}] = [{words}];\n"
        ));
    }
}
