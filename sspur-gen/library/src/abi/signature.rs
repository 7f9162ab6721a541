//! The signature of each function of the runtime, worked out from its row or its line in `helpers`.
//!
//! The runtime's build checks every definition against these, and the IR's validator every call.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::Kind;
use super::helpers::HELPERS;
use crate::Lower;
use crate::builtin::{Builtin, GLOBAL, call};

/// What a parameter or a result holds. Each is passed as one 64-bit integer, so an `F64` as its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    /// A value of a type of this kind.
    Of(Kind),
    /// A value of a type parameter.
    Any,
    /// A type descriptor.
    Type,
    /// The address of a variable's state word, for an update in place.
    State,
    /// The address of something that is not a value.
    Address,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Returns {
    Word(Word),
    /// A value and a status: the function can unwind.
    Status,
    /// The function traps.
    Never,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub symbol: String,
    pub params: Vec<Word>,
    pub returns: Returns,
}

/// The signature of the runtime's function `symbol`. If several rows share the function, it is that
/// of the first; the others differ only in what their words hold.
pub fn signature(symbol: &str) -> Option<&'static Signature> {
    static BY_SYMBOL: LazyLock<HashMap<String, Signature>> = LazyLock::new(|| {
        let all = signatures().into_iter().rev();
        all.map(|found| (found.symbol.clone(), found)).collect()
    });
    BY_SYMBOL.get(symbol)
}

/// Every way in which generated code may call the runtime. A symbol comes once for each of its rows.
pub fn signatures() -> Vec<Signature> {
    let helpers = HELPERS.iter().map(|header| {
        let symbol = header.split('(').next().unwrap_or(header);
        call(GLOBAL, header, symbol)
    });
    let rows = crate::all().map(|(_, row)| *row);
    rows.chain(helpers).flat_map(|row| of_row(&row)).collect()
}

/// The function that a row calls, if any, and then its `_owned` form, if any.
fn of_row(row: &Builtin) -> Vec<Signature> {
    let Lower::Call { symbol, types } = row.lower else {
        return Vec::new();
    };
    let after_name = &row.signature[row.signature.find('(').unwrap_or(0)..];
    let halves = outside_brackets(after_name, " -> ");
    let (params, result) = (halves[0], outside_brackets(halves[1], " ! ")[0]);
    // The effects of a function's type hold commas too, so a parameter is known by its colon.
    let params = outside_brackets(&params[1..params.len() - 1], ", ");
    let params = params
        .iter()
        .filter_map(|param| Some(param.split_once(": ")?.1));
    let params = row.receiver.into_iter().chain(params).map(word);
    let plain = Signature {
        symbol: symbol.into(),
        params: params.chain(types.iter().map(|_| Word::Type)).collect(),
        returns: match result {
            "Never" => Returns::Never,
            _ if row.unwinds() => Returns::Status,
            _ => Returns::Word(word(result)),
        },
    };
    let owned = row.owned.then(|| Signature {
        symbol: format!("{symbol}_owned"),
        params: [&plain.params[..], &[Word::State]].concat(),
        returns: plain.returns,
    });
    [plain].into_iter().chain(owned).collect()
}

/// The pieces of `text` around each `separator` that is in no brackets.
pub(super) fn outside_brackets<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let (mut pieces, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, character) in text.char_indices() {
        depth += i32::from("([".contains(character)) - i32::from(")]".contains(character));
        if depth == 0 && at >= start && text[at..].starts_with(separator) {
            pieces.push(&text[start..at]);
            start = at + separator.len();
        }
    }
    pieces.push(&text[start..]);
    pieces
}

/// What a word of the type that is written `ty` holds.
fn word(ty: &str) -> Word {
    match ty.split('[').next().unwrap_or(ty) {
        _ if outside_brackets(ty, " -> ").len() > 1 => Word::Of(Kind::Function),
        _ if ty.starts_with('(') => Word::Of(Kind::Tuple),
        "Type" => Word::Type,
        "State" => Word::State,
        "Address" => Word::Address,
        name if name.len() == 1 => Word::Any,
        name => Word::Of(Kind::of(name).expect("a row names only library types")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_passes_its_receiver_then_its_arguments_then_descriptors_then_the_state() {
        let put = signature("ss_map_put_owned").unwrap();
        let map = Word::Of(Kind::Map);
        assert_eq!(
            put.params,
            [map, Word::Any, Word::Any, Word::Type, Word::State]
        );
        assert_eq!(put.returns, Returns::Word(map));

        let scan = signature("ss_list_scan").unwrap();
        assert_eq!(
            scan.params,
            [Word::Of(Kind::List), Word::Any, Word::Of(Kind::Function)]
        );
        assert_eq!(scan.returns, Returns::Status);

        assert_eq!(signature("ss_trap_none").unwrap().returns, Returns::Never);
        assert_eq!(signature("ss_nothing"), None);
    }

    #[test]
    fn rows_that_share_a_function_call_it_alike() {
        let shape = |it: &Signature| (it.params.len(), std::mem::discriminant(&it.returns));
        for each in signatures() {
            assert_eq!(
                shape(&each),
                shape(signature(&each.symbol).unwrap()),
                "{each:?}"
            );
        }
    }
}
