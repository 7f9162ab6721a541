//! Diagnostics as text, on sources that are awkward to show.

use sspur_syntax::{Diagnostic, Excerpt, LineIndex, Located, Span};

fn render(source: &str, span: Span, label: Option<Span>) -> String {
    let lines = LineIndex::new(source);
    let mut diagnostic = Diagnostic::error("E_TEST", span, "wrong");
    if let Some(span) = label {
        diagnostic.label(span, "declared here");
    }
    let label = label.map(|span| Excerpt::new(&lines, span));
    let located = Located {
        diagnostic: &diagnostic,
        path: "a.ssp",
        excerpt: Some(&Excerpt::new(&lines, span)),
        label: label.as_ref().map(|excerpt| ("a.ssp", excerpt)),
    };
    located.render(false)
}

fn span_of(source: &str, word: &str) -> Span {
    let start = source.find(word).unwrap();
    Span::new(start as u32, (start + word.len()) as u32)
}

#[test]
fn marks_stand_under_their_text_after_wide_characters_tabs_and_accents() {
    let source = "\u{feff}\"日本e\u{301}\"\t+ \"語\"\r\nnext";
    assert_eq!(
        render(source, span_of(source, "\"語\""), None),
        "a.ssp:1:10 E_TEST wrong\n    |\n  1 | \"日本e\u{301}\"    + \"語\"\n    |              ^^^^\n"
    );
}

#[test]
fn a_label_on_the_same_line_shares_its_excerpt() {
    let source = "{one: 1, two: 2}";
    let text = render(source, span_of(source, "two"), Some(span_of(source, "one")));
    assert_eq!(text.matches(source).count(), 1, "{text}");
    assert!(text.contains("|  ---     ^^^\n"), "{text}");
}

#[test]
fn a_huge_line_is_cut_and_keeps_its_columns() {
    let filler = "é".repeat(1_000_000);
    let source = format!("{filler}first{filler}second{filler}");
    let text = render(
        &source,
        span_of(&source, "second"),
        Some(span_of(&source, "first")),
    );
    assert!(
        text.starts_with("a.ssp:1:2000006 ") && text.len() < 1_000,
        "{text:.2000}"
    );
    assert!(
        text.contains("| ...éé") && text.contains("éé...\n") && text.contains(" ^^^^^^\n"),
        "{text}"
    );
    assert!(
        text.contains("::: a.ssp:1:1000001\n") && text.contains("declared here"),
        "{text}"
    );
}

#[test]
fn any_span_of_any_text_renders_indented_and_without_control_characters() {
    let pieces = [
        "a",
        " ",
        "                         ",
        "\t",
        "\n",
        "\r\n",
        "\r",
        "語",
        "\u{301}",
        "👩\u{200d}🔬",
        "\x1b[2J",
        "\u{9b}",
        "\u{202e}",
        "\0",
        "\u{feff}",
    ];
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..2_000 {
        let piece = |random: &mut fastrand::Rng| {
            let times = if random.u8(..8) == 0 { 60 } else { 1 };
            pieces[random.usize(..pieces.len())].repeat(times)
        };
        let source: String = (0..random.usize(..12))
            .map(|_| piece(&mut random))
            .collect();
        let mut span = || {
            let start = random.u32(..source.len() as u32 + 2);
            Span::new(start, start + random.u32(..300))
        };
        let text = render(&source, span(), Some(span()));
        let is_unsafe = |c: char| (c.is_control() && c != '\n') || c == '\u{202e}';
        assert!(
            !text.contains(is_unsafe) && text.lines().skip(1).all(|line| line.starts_with("  ")),
            "{source:?}\n{text}"
        );
    }
}
