//! Prints diagnostics as text with an excerpt, or as lines of JSON.

use crate::output;
use serde::Serialize;
use sspur_gen::{Excerpt, Notice};
use sspur_syntax::{Diagnostic, Severity};

#[derive(Serialize)]
struct JsonLine<'a> {
    #[serde(flatten)]
    diagnostic: &'a Diagnostic,
    /// Only for a file other than the one that the command is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
}

pub fn show(notices: &[Notice], json: bool) {
    if notices.is_empty() {
        return;
    }
    if !json {
        output::complain(&notices.iter().map(text).collect::<String>());
    } else if let Err(failure) = output::print(notices.iter().map(json_line).collect::<String>()) {
        failure.report();
    }
}

fn json_line(notice: &Notice) -> String {
    let line = JsonLine {
        diagnostic: &notice.diagnostic,
        file: (!notice.in_root).then_some(&notice.path),
    };
    serde_json::to_string(&line).expect("a diagnostic is plain data") + "\n"
}

/// `PATH:LINE:COL CODE message`, with a word before the code unless it is an error.
pub fn first_line(
    Notice {
        path,
        line,
        column,
        diagnostic,
        ..
    }: &Notice,
) -> String {
    let severity = match diagnostic.severity {
        Severity::Error => "",
        Severity::Warning => "warning ",
        Severity::Audit => "audit ",
        Severity::Hole => "hole ",
    };
    format!(
        "{path}:{line}:{column} {severity}{} {}",
        diagnostic.code, diagnostic.msg
    )
}

fn text(notice: &Notice) -> String {
    let mut text = first_line(notice) + "\n";
    if let Some(hint) = &notice.diagnostic.hint {
        text += &format!("  hint: {hint}\n");
    }
    if let Some(Excerpt {
        before,
        marked,
        after,
    }) = &notice.excerpt
    {
        let number = format!("  {:>3}", notice.line);
        // Tabs stay, so that the marks line up however wide a tab is.
        let indent: String = before
            .chars()
            .map(|c| if c == '\t' { c } else { ' ' })
            .collect();
        let marks = "^".repeat(marked.chars().count().max(1));
        text += &format!(
            "{number} | {before}{marked}{after}\n{:1$} | {indent}{marks}\n",
            "",
            number.len()
        );
    }
    text
}
