//! What `sspur doc` says of the built-in names.

use super::{entry, name_list};
use sspur_library::{Builtin, DATA_TYPES, DataType, TOPICS, TYPES};

fn rows() -> impl Iterator<Item = &'static Builtin> {
    sspur_library::all().map(|(_, row)| row)
}

/// `List.map`, `json.encode`, `range`.
fn full_name(row: &Builtin) -> String {
    match row.receiver_name() {
        Some(of) => format!("{of}.{}", row.name()),
        None => row.name().to_owned(),
    }
}

/// The fields and variants of the library's types: the type's name, the part's, and its entry.
fn parts() -> Vec<(&'static str, &'static str, String)> {
    let (records, sums): (Vec<&DataType>, Vec<_>) =
        DATA_TYPES.iter().partition(|ty| ty.is_record());
    let records = records.iter().map(|ty| (ty.name, ty.variants[0].1));
    let mut parts = Vec::new();
    for (owner, fields) in TYPES.iter().map(|ty| (ty.name, ty.fields)).chain(records) {
        for (field, ty) in fields {
            parts.push((owner, *field, format!("field {owner}.{field}: {ty}\n")));
        }
    }
    for sum in sums {
        for (variant, fields) in sum.variants {
            let fields = Vec::from_iter(fields.iter().map(|(field, ty)| format!("{field}: {ty}")));
            let signature = match fields.is_empty() {
                true => variant.to_string(),
                false => format!("{variant}{{{}}}", fields.join(", ")),
            };
            parts.push((
                sum.name,
                *variant,
                entry(&signature, &format!("A variant of {}.", sum.name)),
            ));
        }
    }
    parts
}

pub fn full_names() -> Vec<String> {
    let topics = TOPICS.iter().map(|topic| topic.name().to_owned());
    let parts = parts()
        .into_iter()
        .map(|(owner, part, _)| format!("{owner}.{part}"));
    rows().map(full_name).chain(topics).chain(parts).collect()
}

/// Everything of that name. A type is followed by its methods, and a namespace by its functions.
pub fn entries(name: &str) -> Vec<String> {
    let describe = |row: &Builtin| entry(&row.header(), row.description);
    let (mut named, mut members) = (Vec::new(), Vec::new());
    for row in rows() {
        let full = full_name(row);
        match full.split_once('.') {
            _ if full == name => named.push(describe(row)),
            Some((_, last)) if last == name => named.push(describe(row)),
            Some((owner, _)) if owner == name => members.push(describe(row)),
            _ => {}
        }
    }
    let topics = TOPICS.iter().filter(|topic| topic.name() == name);
    named.extend(topics.map(|topic| entry(topic.header, topic.description)));
    for (owner, part, text) in parts() {
        if name == owner || name == part || name.split_once('.') == Some((owner, part)) {
            named.push(text);
        }
    }
    // `Int.str` and `Str.cmp` are methods that many types share.
    if let Some((of, method)) = name.split_once('.')
        && named.is_empty()
        && sspur_library::library_type(of).is_some()
    {
        let shared = TOPICS
            .iter()
            .filter(|it| it.name() == method && it.header.contains(": Self"));
        named.extend(shared.map(|topic| entry(topic.header, topic.description)));
    }
    [named, members].concat()
}

/// The names of the built-ins, by kind.
pub fn overview() -> Vec<String> {
    let of_kind = |kind: &'static str| {
        let topics = TOPICS.iter().filter(move |topic| topic.kind() == kind);
        topics.map(|topic| topic.name())
    };
    let global = rows().filter(|row| row.receiver.is_none() && !row.name().contains('.'));
    let mut functions: Vec<_> = global.map(Builtin::name).chain(of_kind("fn")).collect();
    functions.sort_unstable();
    vec![
        name_list("Built-in types:", of_kind("type")),
        name_list("Built-in functions:", functions),
        name_list("Namespaces:", of_kind("namespace")),
        name_list("Traits:", of_kind("trait")),
        name_list("Effects:", of_kind("effect")),
    ]
}
