//! Finds groups such as `{price:.2f}` in a string. Other languages format them, and here they are
//! plain text. The tree does not tell `{` from `\{`, so this reads the source.

use sspur_syntax::Span;

pub(crate) struct Group<'s> {
    pub span: Span,
    /// What stands before the colon, and the name that this starts with.
    pub value: &'s str,
    pub first_name: &'s str,
    pub spec: &'s str,
}

/// The groups in the string at `literal`, outside the `values` that it interpolates.
pub(crate) fn find(
    source: &str,
    literal: Span,
    values: impl Iterator<Item = Span>,
) -> Vec<Group<'_>> {
    let mut groups = Vec::new();
    let mut start = literal.start;
    // A string inside `\"` has the span of its whole interpolation, and is passed over.
    let text = source.get(literal.range()).unwrap_or_default();
    if text.trim_start_matches(['(', ' ']).starts_with(['"', '\'']) {
        for value in values.chain([Span::new(literal.end, literal.end)]) {
            scan(source, Span::new(start, value.start), &mut groups);
            start = value.end;
        }
    }
    groups
}

fn scan<'s>(source: &'s str, stretch: Span, groups: &mut Vec<Group<'s>>) {
    let text = source.get(stretch.range()).unwrap_or_default();
    let (mut open, mut bytes) = (None, text.bytes().enumerate().peekable());
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            // Other languages write `{{` for a brace that is text.
            b'{' if bytes.next_if(|(_, next)| *next == b'{').is_some() => open = None,
            b'{' => open = Some(at),
            b'}' => groups.extend(open.take().and_then(|open| {
                let span = Span::new(stretch.start + open as u32, stretch.start + at as u32 + 1);
                group(&text[..open], &text[open + 1..at], span)
            })),
            _ => {}
        }
    }
}

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn group<'s>(before: &str, content: &'s str, span: Span) -> Option<Group<'s>> {
    let (value, spec) = content.split_once(':')?;
    let start = value.trim_start_matches(['(', '-']);
    let first_name = &start[..start.find(|it| !is_word(it)).unwrap_or(start.len())];
    // `Point{x:1}` and `p{margin:0}` are text that names a field.
    let is_a_field = before.ends_with(is_word) && spec.bytes().all(|it| it.is_ascii_digit());
    (is_spec(spec) && !is_a_field).then_some(Group {
        span,
        value,
        first_name,
        spec,
    })
}

/// Whether `text` has the form `[[fill]align][sign][#][0][width][,][.precision][type]`. A space is
/// not taken for a sign, since `{x: 1}` is how a record is shown.
fn is_spec(text: &str) -> bool {
    const ALIGN: [char; 4] = ['<', '>', '^', '='];
    let is_digit = |character: char| character.is_ascii_digit();
    let mut after_fill = text.chars();
    after_fill.next();
    let aligned = after_fill.as_str().strip_prefix(ALIGN);
    let mut rest = aligned.or(text.strip_prefix(ALIGN)).unwrap_or(text);
    for optional in [&['+', '-'][..], &['#']] {
        rest = rest.strip_prefix(optional).unwrap_or(rest);
    }
    rest = rest.trim_start_matches(is_digit);
    rest = rest.strip_prefix(',').unwrap_or(rest);
    if let Some(precision) = rest.strip_prefix('.').filter(|it| it.starts_with(is_digit)) {
        rest = precision.trim_start_matches(is_digit);
    }
    !text.is_empty() && rest.len() <= 1 && "bdeEfgosxX%?".contains(rest)
}
