//! The signature of the call that is being written, with its current argument.

use super::{Answer, Request};
use crate::model::{Analysis, Info, Symbol};
use crate::source::scan::{self, nesting};
use serde_json::{Value, json};
use sspur_syntax::Span;

/// Something that is called, and the parameters that the call's parentheses fill.
pub(super) struct Callee {
    /// Its signature is on one line.
    pub info: Info,
    /// Spans in that line.
    pub params: Vec<Span>,
}

/// The first line of a signature, joined with those that its brackets go on to.
pub(super) fn on_one_line(signature: &str) -> String {
    if !signature.contains('\n') {
        return signature.into();
    }
    let (scanned, mut depth) = (scan::scan(signature), 0);
    let (tokens, mut line, mut end) = (scanned.of(signature), String::new(), 0);
    for (index, token) in tokens.list.iter().enumerate() {
        let (gap, text) = (
            &signature[end..token.span.start as usize],
            tokens.text(index),
        );
        end = token.span.end as usize;
        match gap.contains('\n') {
            _ if token.kind == scan::Kind::Comment => continue,
            false => line += gap,
            true if depth == 0 => break,
            true if nesting(text) < 0 => line.truncate(line.trim_end_matches(',').len()),
            true if line.ends_with(['(', '[', '{']) => {}
            true => line += " ",
        }
        line += text;
        depth += nesting(text);
    }
    line
}

/// What is called by the name that is the token at `name`.
pub(super) fn callee(request: &Request, analysis: &Analysis, name: usize) -> Option<Callee> {
    let tokens = analysis.tokens();
    let symbol_at = |index: usize| {
        Some(
            &analysis
                .at(tokens.list.get(index)?.span.start)
                .last()?
                .symbol,
        )
    };
    let symbol = symbol_at(name)?;
    let mut info = request.describe(analysis, symbol)?;
    info.signature = on_one_line(&info.signature);
    let scanned = scan::scan(&info.signature);
    let header = scanned.of(&info.signature);
    let mut opener = 0;
    while header.text(opener) != "(" {
        opener = header
            .partner(opener)
            .filter(|it| *it < header.list.len())?
            + 1;
    }
    let elements = header.elements(opener, header.partner(opener)?).into_iter();
    let span =
        |it: std::ops::Range<usize>| header.list[it.start].span.to(header.list[it.end - 1].span);
    let mut params = Vec::from_iter(elements.filter(|it| !it.is_empty()).map(span));
    // A built-in method's signature has its receiver apart, and a field that is a function has none.
    let has_receiver = tokens.before(name, 1) == "."
        && !matches!(symbol_at(name.wrapping_sub(2)), Some(Symbol::Package(_)))
        && match symbol {
            Symbol::Declared(it) => it.slot.is_none(),
            other => matches!(other, Symbol::Topic(_)),
        };
    params.drain(..usize::from(has_receiver).min(params.len()));
    Some(Callee { info, params })
}

pub fn help(request: &mut Request) -> Answer {
    let (analysis, text) = (request.analysis()?, request.text());
    let before = &text.as_str()[..text.offset(request.position()?) as usize];
    let scanned = scan::scan(before);
    let tokens = scanned.of(before);
    let help = scanned.open.iter().rev().filter(|it| it.closer == ")").find_map(|open| {
        let opener = tokens.from(open.at);
        let last = opener.checked_sub(1)?;
        let name = if tokens.text(last) == "]" { tokens.partner(last)?.checked_sub(1)? } else { last };
        // The analysed text may be a repaired one, whose offsets differ.
        let offset = analysis.text().offset(text.position(tokens.list[name].span.start));
        let is_call = tokens.is_word(name) && tokens.before(name, 1) != "fn";
        let Callee { info, params } = callee(request, &analysis, analysis.tokens().from(offset)).filter(|_| is_call)?;
        let units = |offset: u32| info.signature[..offset as usize].encode_utf16().count();
        let label = |span: &Span| match request.settings.client_has("/textDocument/signatureHelp/signatureInformation/parameterInformation/labelOffsetSupport") {
            true => json!({ "label": [units(span.start), units(span.end)] }),
            false => json!({ "label": info.signature[span.range()] }),
        };
        let mut signature = json!({ "label": info.signature, "parameters": Value::from_iter(params.iter().map(label)) });
        if let Some(documentation) = info.documentation() {
            signature["documentation"] = json!(documentation);
        }
        let active = tokens.elements(opener, tokens.list.len()).len() - 1;
        Some(json!({ "signatures": [signature], "activeSignature": 0, "activeParameter": active }))
    });
    Ok(help.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_broken_header_is_joined_and_its_clauses_are_left_out() {
        let signature = "fn f(\n  a: Int, // why\n  b: Str,\n) -> Int\n  pre a > 0";
        assert_eq!(super::on_one_line(signature), "fn f(a: Int, b: Str) -> Int");
    }
}
