//! Inlay hints: the types that were inferred, and the parameters that literals are given to.

use super::signatures::callee;
use super::{Answer, Request, field};
use crate::source::walk::{self, Node};
use lsp_types::InlayHintKind;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use sspur_syntax::ast::{Expr, ExprKind, StatementKind, UnaryOp};

fn is_literal(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Unary(UnaryOp::Neg, operand) => is_literal(operand),
        kind => matches!(
            kind,
            ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Bool(_) | ExprKind::Str(_)
        ),
    }
}

pub fn inlay(request: &mut Request) -> Answer {
    let analysis = request.analysis()?;
    let (text, tokens, settings) = (analysis.text(), analysis.tokens(), request.settings);
    let shown = text.span(field(request.params, "range")?);
    let items = &analysis.file.items;
    let items = &items[items.partition_point(|it| it.span.end < shown.start)..];
    let items = &items[..items.partition_point(|it| it.span.start <= shown.end)];

    let (mut untyped, mut calls) = (Vec::new(), Vec::new());
    for node in walk::nodes(items) {
        match node {
            Node::Statement(statement) if settings.type_hints => {
                if let StatementKind::Let {
                    pattern, ty: None, ..
                }
                | StatementKind::Var {
                    pattern, ty: None, ..
                }
                | StatementKind::For { pattern, .. } = &statement.kind
                {
                    untyped.extend(walk::binders(pattern).iter().map(|(_, it)| it.span));
                }
            }
            Node::Expr(expr) => match &expr.kind {
                ExprKind::Lambda { params, .. } if settings.lambda_hints => {
                    untyped.extend(
                        params
                            .iter()
                            .filter(|it| it.ty.is_none())
                            .map(|it| it.name.span),
                    );
                }
                ExprKind::Call { callee, args }
                    if let ExprKind::Name(name) | ExprKind::Instantiate { name, .. } =
                        &callee.kind =>
                {
                    calls.push((
                        tokens.from(callee.span.start) + 2 * name.matches('.').count(),
                        args,
                    ));
                }
                ExprKind::Member(member) if let Some(args) = &member.args => {
                    calls.push((tokens.from(member.name.span.start), args));
                }
                _ => {}
            },
            _ => {}
        }
    }

    let mut hints = Vec::new();
    let bindings = FxHashMap::from_iter(analysis.trace.bindings.iter().map(|it| (it.span, it)));
    for binding in untyped.iter().filter_map(|span| bindings.get(span)) {
        if binding.name != "_" && binding.ty != "?" && text.slice(binding.span) == binding.name {
            hints.push((
                binding.span.end,
                format!(": {}", binding.ty),
                InlayHintKind::TYPE,
            ));
        }
    }
    calls.retain(|(_, args)| settings.param_hints && args.iter().any(is_literal));
    for (name, args) in calls {
        let Some(callee) = callee(request, &analysis, name) else {
            continue;
        };
        for (arg, param) in args
            .iter()
            .zip(&callee.params)
            .filter(|(arg, _)| is_literal(arg))
        {
            // The parts of an interpolation that has `\"` have no places of their own.
            let has_place = tokens.within(arg.span).len() <= 2;
            if let Some((name, _)) = callee.info.signature[param.range()]
                .split_once(':')
                .filter(|_| has_place)
            {
                hints.push((arg.span.start, format!("{name}:"), InlayHintKind::PARAMETER));
            }
        }
    }
    hints.retain(|(offset, ..)| (shown.start..=shown.end).contains(offset));
    hints.sort_by_key(|(offset, ..)| *offset);
    Ok(Value::from_iter(hints.into_iter().map(|(offset, label, kind)| {
        let is_name = kind == InlayHintKind::PARAMETER;
        json!({ "position": text.position(offset), "label": label, "kind": kind, "paddingRight": is_name })
    })))
}
