//! Quick fixes: edits that mend a diagnostic, or replace a spelling borrowed from another language.

use super::{Answer, Request, field};
use crate::model::Analysis;
use crate::source::scan::{self, Kind, is_word_byte};
use crate::source::walk::{self, Node};
use serde_json::{Value, json};
use sspur_syntax::ast::{Arm, ExprKind, Header, TypeKind};
use sspur_syntax::{Diagnostic, Place, Span};

/// Each borrowed spelling is tried out on its whole definition, so a large selection gets only so many.
const MAX_SPELLINGS: usize = 8;

struct Fix {
    title: String,
    span: Span,
    text: String,
}

fn fix(title: impl Into<String>, span: Span, text: impl Into<String>) -> Option<Fix> {
    let (title, text) = (title.into(), text.into());
    Some(Fix { title, span, text })
}

pub fn actions(request: &mut Request) -> Answer {
    let analysis = request.analysis()?;
    let text = analysis.text();
    let chosen = text.span(field(request.params, "range")?);
    let touches = |span: Span| span.start <= chosen.end && chosen.start <= span.end;
    let mut fixes = Vec::new();
    // A repaired text is not the file's, so edits to it would not fit.
    if !analysis.outline.is_repaired {
        let diagnostics = analysis
            .checked
            .diagnostics
            .iter()
            .filter(|it| touches(it.span));
        fixes.extend(diagnostics.filter_map(|it| Some((mend(&analysis, it)?, Some(it)))));
        let tokens = (0..analysis.tokens.len()).filter(|at| touches(analysis.tokens[*at].span));
        let spellings = tokens
            .filter_map(|at| usual_spelling(&analysis, at))
            .take(MAX_SPELLINGS);
        fixes.extend(
            spellings
                .filter(|it| keeps_the_program(&analysis, it))
                .map(|it| (it, None)),
        );
    }
    let sent = request.params["context"]["diagnostics"]
        .as_array()
        .map_or(&[][..], Vec::as_slice);
    Ok(Value::from_iter(fixes.into_iter().map(|(fix, mended)| {
        let is_mended = |sent: &&Value| mended.is_some_and(|it| sent["code"] == it.code.as_str() && sent["range"] == json!(text.range(it.span)));
        json!({
            "title": fix.title,
            "kind": "quickfix",
            "diagnostics": Vec::from_iter(sent.iter().filter(is_mended)),
            "edit": request.workspace_edit(vec![(request.file, vec![text.edit(fix.span, fix.text)])]),
        })
    })))
}

fn mend(analysis: &Analysis, diagnostic: &Diagnostic) -> Option<Fix> {
    if let Some(change) = diagnostic
        .fix
        .first()
        .and_then(|it| it.contract.effects.first())
    {
        let at = match diagnostic.label.as_ref().map(|it| &it.place) {
            Some(Place::Span(header)) => *header,
            _ => diagnostic.span,
        };
        let header = walk::nodes(&analysis.file.items).find_map(|node| match node {
            Node::Header(header) if header.span == at => Some(header),
            _ => None,
        })?;
        return match change.split_at_checked(1)? {
            ("+", effect) => add_effect(analysis, header, effect),
            (_, effect) => remove_effect(analysis, header, effect),
        };
    }
    match diagnostic.code.as_str() {
        "E_NONEXHAUSTIVE" => add_arms(analysis, diagnostic),
        "W_ARM_UNREACHABLE" => remove_arm(analysis, diagnostic.span),
        _ => replace_name(analysis, diagnostic),
    }
}

/// For a name that is misspelt, or is another language's, if the hint gives one name in its place.
fn replace_name(analysis: &Analysis, diagnostic: &Diagnostic) -> Option<Fix> {
    let (wrong, right) = diagnostic.suggestion().or_else(|| {
        let hint = diagnostic.hint.as_ref()?;
        let ours = match diagnostic.code.as_str() {
            "N_FOREIGN" => hint.strip_prefix("use ")?,
            "E_UNKNOWN_TYPE" => hint.strip_prefix("write ")?,
            _ => return None,
        };
        let ours = ours
            .trim_matches('\'')
            .trim_start_matches('.')
            .split('(')
            .next()?;
        Some((diagnostic.msg.rsplit('\'').nth(1)?, ours)).filter(|_| ours.bytes().all(is_word_byte))
    })?;
    let tokens = analysis.tokens();
    let is_unknown = |at: &usize| {
        tokens.text(*at) == wrong && analysis.at(tokens.list[*at].span.start).is_empty()
    };
    let at = tokens.within(diagnostic.span).find(is_unknown)?;
    fix(
        format!("Replace '{wrong}' with '{right}'"),
        tokens.list[at].span,
        right,
    )
}

fn add_effect(analysis: &Analysis, header: &Header, effect: &str) -> Option<Fix> {
    let title = format!("Add '{effect}' to the effects of {}", header.name.name);
    let end = Span::new(header.span.end, header.span.end);
    match &header.result {
        _ if !header.row.is_empty() => fix(title, end, format!(", {effect}")),
        None => fix(title, end, format!(" -> Unit ! {effect}")),
        // Without parentheses, the row would be that of the function that is returned.
        Some(result)
            if matches!(result.kind, TypeKind::Function { .. }) && result.span.end == end.end =>
        {
            fix(
                title,
                result.span,
                format!("({}) ! {effect}", analysis.text().slice(result.span)),
            )
        }
        Some(_) => fix(title, end, format!(" ! {effect}")),
    }
}

fn remove_effect(analysis: &Analysis, header: &Header, effect: &str) -> Option<Fix> {
    let (text, tokens) = (analysis.text(), analysis.tokens());
    let is_other = |written: &str| {
        !written
            .split_whitespace()
            .flat_map(str::chars)
            .eq(effect.split_whitespace().flat_map(str::chars))
    };
    let mut kept = Vec::new();
    for entry in &header.row {
        let errors = entry.args.iter().map(|it| text.slice(it.span));
        let errors = Vec::from_iter(errors.filter(|it| is_other(&format!("fail[{it}]"))));
        match entry.name.name == "fail" && (1..entry.args.len()).contains(&errors.len()) {
            true => kept.push(format!("fail[{}]", errors.join(" | "))),
            false => kept.extend(
                Some(text.slice(entry.span))
                    .filter(|it| is_other(it))
                    .map(String::from),
            ),
        }
    }
    let before_row = tokens.list[tokens.from(header.row.first()?.span.start).checked_sub(2)?];
    let span = Span::new(before_row.span.end, header.span.end);
    let row = if kept.is_empty() {
        String::new()
    } else {
        format!(" ! {}", kept.join(", "))
    };
    fix(
        format!("Remove '{effect}' from the effects of {}", header.name.name),
        span,
        row,
    )
    .filter(|it| it.text != text.slice(span))
}

/// Each `match` and `catch`, with its arms.
fn matches(analysis: &Analysis) -> impl Iterator<Item = (Span, &[Arm])> {
    walk::nodes(&analysis.file.items).filter_map(|node| match node {
        Node::Expr(expr)
            if let ExprKind::Match { arms, .. } | ExprKind::Catch { arms, .. } = &expr.kind =>
        {
            Some((expr.span, &arms[..]))
        }
        _ => None,
    })
}

/// The token that is the `|` of an arm.
fn bar_of(analysis: &Analysis, arm: &Arm) -> Option<usize> {
    let tokens = analysis.tokens();
    (0..tokens.from(arm.pattern.span.start)).rfind(|at| tokens.text(*at) == "|")
}

/// `offset`, or the end of the comment that follows it on its line.
fn past_comment(analysis: &Analysis, offset: u32) -> u32 {
    let line = analysis.text().line(analysis.text().line_of(offset));
    let next = analysis.tokens.get(analysis.tokens().from(offset));
    next.filter(|it| it.kind == Kind::Comment && it.span.start < line.end)
        .map_or(offset, |it| it.span.end)
}

fn add_arms(analysis: &Analysis, diagnostic: &Diagnostic) -> Option<Fix> {
    let text = analysis.text();
    let (whole, arms) = matches(analysis).find(|(span, _)| *span == diagnostic.span)?;
    let bar = analysis.tokens[bar_of(analysis, arms.last()?)?].span.start;
    let line = text.line_of(bar);
    let (end, separator) = match text.line(line).start + text.indent(line).len() as u32 == bar {
        true => (
            past_comment(analysis, whole.end),
            format!("{}{}", text.line_ending(), text.indent(line)),
        ),
        false => (whole.end, " ".into()),
    };
    let listed = format!("({})", diagnostic.msg.split_once(": ")?.1);
    let scanned = scan::scan(&listed);
    let missing = scanned.of(&listed);
    let mut added = String::new();
    for pattern in missing.elements(0, missing.list.len() - 1) {
        let span = missing.list[pattern.start]
            .span
            .to(missing.list[pattern.end - 1].span);
        added += &format!("{separator}| {} => ?", &listed[span.range()]);
    }
    fix("Add the missing arms", Span::new(end, end), added)
}

fn remove_arm(analysis: &Analysis, pattern: Span) -> Option<Fix> {
    let (whole, arms, at) = matches(analysis).find_map(|(whole, arms)| {
        Some((
            whole,
            arms,
            arms.iter().position(|it| it.pattern.span == pattern)?,
        ))
    })?;
    let tokens = analysis.tokens();
    let end_before = |token: usize| {
        tokens.list[..token]
            .iter()
            .rfind(|it| it.kind != Kind::Comment)
            .map(|it| past_comment(analysis, it.span.end))
    };
    let end = match arms.get(at + 1) {
        Some(next) => end_before(bar_of(analysis, next)?)?,
        None => past_comment(analysis, whole.end),
    };
    let span = Span::new(end_before(bar_of(analysis, &arms[at])?)?, end);
    fix("Remove the unreachable arm", span, "")
}

fn usual_spelling(analysis: &Analysis, at: usize) -> Option<Fix> {
    let tokens = analysis.tokens();
    let (word, own) = (tokens.text(at), tokens.list[at].span);
    let up_to = |next: usize| Some(Span::new(own.start, tokens.list.get(next)?.span.start));
    let (span, usual) = match word {
        "&&" => (own, "and".into()),
        "||" => (own, "or".into()),
        "elif" => (own, "else if".into()),
        "!" if !tokens.is_in_row(at + 1) => (up_to(at + 1)?, "not ".into()),
        "let" if tokens.text(at + 1) == "mut" => (up_to(at + 2)?, "var ".into()),
        "let" | "const" | "val" => (up_to(at + 1)?, String::new()),
        "+=" | "-=" | "*=" | "/=" | "%=" => {
            (own, format!(":= {} {}", tokens.before(at, 1), &word[..1]))
        }
        _ => return None,
    };
    let borrowed = analysis.text().slice(span).trim();
    match usual.trim() {
        "" => fix(format!("Remove '{borrowed}'"), span, usual),
        shown => fix(format!("Replace '{borrowed}' with '{shown}'"), span, &usual),
    }
}

/// The formatter prints all spellings of a program alike.
fn keeps_the_program(analysis: &Analysis, fix: &Fix) -> bool {
    let (text, items) = (analysis.text(), &analysis.file.items);
    items
        .iter()
        .find(|it| it.span.end >= fix.span.end)
        .is_some_and(|item| {
            let [before, after] = [
                (item.span.start, fix.span.start),
                (fix.span.end, item.span.end),
            ]
            .map(|it| text.slice(it.into()));
            let formatted = sspur_fmt::format(text.slice(item.span));
            formatted.is_ok()
                && formatted == sspur_fmt::format(&format!("{before}{}{after}", fix.text))
        })
}
