//! Prints diagnostics as text with an excerpt, or as lines of JSON.

use crate::output;
use anstream::{AutoStream, ColorChoice};
use serde::Serialize;
use sspur_gen::Notice;
use sspur_syntax::Diagnostic;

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
        let colour = AutoStream::choice(&std::io::stderr()) != ColorChoice::Never;
        let text = notices.iter().map(|notice| notice.located().render(colour));
        output::complain(&text.collect::<String>());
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

/// The diagnostic's first line alone, with no colour.
pub fn first_line(notice: &Notice) -> String {
    notice.located().first_line(false)
}
