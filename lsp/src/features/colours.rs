//! Semantic tokens. They cover keywords and literals too, since some editors have no other colouring.

use super::{Answer, Request};
use crate::model::{Analysis, Occurrence, Symbol};
use crate::source::scan::{self, DEFINING, Kind, RESERVED, Tokens};
use crate::source::walk::{self, Node};
use rustc_hash::FxHashSet;
use serde_json::{Value, json};
use sspur_library::TOPICS;
use sspur_syntax::{Namespace, Span, ast};

#[rustfmt::skip]
const TYPES: [&str; 17] = [
    "keyword", "comment", "string", "number", "operator", "namespace", "type", "interface",
    "typeParameter", "enumMember", "property", "function", "method", "parameter", "variable",
    "effect", "contract",
];

/// Words that are keywords wherever they name nothing.
#[rustfmt::skip]
const CONTEXTUAL: [&str; 13] = [
    "is", "derive", "new", "from", "as", "profile", "elif", "let", "const", "val", "mut", "guard", "case",
];

pub fn legend() -> Value {
    json!({ "tokenTypes": TYPES, "tokenModifiers": ["declaration", "defaultLibrary"] })
}

fn type_of_symbol(analysis: &Analysis, params: &FxHashSet<Span>, symbol: &Symbol) -> &'static str {
    match symbol {
        Symbol::Declared(it) if it.slot.is_some() => "property",
        Symbol::Declared(it) => match it.namespace {
            Namespace::Type => "type",
            Namespace::Function | Namespace::Operation => "function",
            Namespace::Effect => "effect",
            Namespace::Trait => "interface",
            Namespace::Variant => "enumMember",
            Namespace::Method => "method",
        },
        Symbol::Builtin(id) if sspur_library::get(*id).receiver.is_some() => "method",
        Symbol::Builtin(_) | Symbol::Test(_) => "function",
        Symbol::Topic(at) => match TOPICS[*at].kind() {
            "trait" => "interface",
            "fn" => "function",
            "value" => "enumMember",
            same => same,
        },
        Symbol::Local(binding) if params.contains(&analysis.trace.bindings[*binding].span) => {
            "parameter"
        }
        Symbol::Local(_) => "variable",
        Symbol::Generic(span) if ast::is_upper(analysis.text().slice(*span)) => "typeParameter",
        Symbol::Generic(_) => "effect",
        Symbol::Package(_) => "namespace",
    }
}

/// For a token that the analysis knows nothing of.
fn type_of_token(tokens: &Tokens, index: usize) -> Option<&'static str> {
    let text = tokens.text(index);
    Some(match tokens.list[index].kind {
        Kind::Comment => "comment",
        Kind::Str => "string",
        Kind::Number => "number",
        Kind::Punctuation
            if text.len() == 1 && !"+-*/%<>=!|?".contains(text) || !text.is_ascii() =>
        {
            return None;
        }
        Kind::Punctuation => "operator",
        Kind::Word if ast::is_upper(text) => "type",
        Kind::Word if tokens.before(index, 1) == "." => "property",
        Kind::Word if tokens.text(index + 1) == ":" => "parameter",
        Kind::Word if matches!(text, "pre" | "post" | "ex" | "where") => "contract",
        Kind::Word
            if RESERVED.contains(&text)
                || DEFINING.contains(&text)
                || CONTEXTUAL.contains(&text) =>
        {
            "keyword"
        }
        Kind::Word if tokens.is_in_row(index) => "effect",
        Kind::Word => "variable",
    })
}

pub fn tokens(request: &mut Request) -> Answer {
    let (analysis, text) = (request.analysis()?, request.text());
    let unrepaired = analysis
        .outline
        .is_repaired
        .then(|| scan::scan(text.as_str()));
    let tokens = unrepaired
        .as_ref()
        .map_or(analysis.tokens(), |it| it.of(text.as_str()));
    let mut params = FxHashSet::default();
    for node in walk::nodes(&analysis.file.items) {
        match node {
            Node::Header(header) => {
                params.extend(header.params.iter().map(|it| it.name.span));
                params.extend(header.pres.iter().chain(&header.posts).map(|it| it.span));
            }
            Node::Expr(expr) if let ast::ExprKind::Lambda { params: own, .. } = &expr.kind => {
                params.extend(own.iter().map(|it| it.name.span));
            }
            _ => {}
        }
    }
    let (mut data, mut previous) = (Vec::new(), lsp_types::Position::default());
    for (index, token) in tokens.list.iter().enumerate() {
        let lsp_types::Range { start, end } = text.range(token.span);
        let column = token.span.start.saturating_sub(text.line(start.line).start);
        let analysed = analysis
            .at(analysis.text().line(start.line).start + column)
            .last();
        let is_same = |it: &&Occurrence| analysis.text().slice(it.span) == tokens.text(index);
        let (name, modifiers) = match analysed.filter(is_same) {
            Some(it) => {
                let is_builtin = matches!(it.symbol, Symbol::Builtin(_) | Symbol::Topic(_));
                let modifiers = u32::from(it.is_declaration) + 2 * u32::from(is_builtin);
                (
                    Some(type_of_symbol(&analysis, &params, &it.symbol)),
                    modifiers,
                )
            }
            None => (type_of_token(&tokens, index), 0),
        };
        if let Some(number) = TYPES.iter().position(|it| Some(*it) == name) {
            let from = if start.line == previous.line {
                previous.character
            } else {
                0
            };
            let length = end.character.saturating_sub(start.character);
            data.extend([
                start.line - previous.line,
                start.character - from,
                length,
                number as u32,
                modifiers,
            ]);
            previous = start;
        }
    }
    Ok(json!({ "data": data }))
}
