//! Parses JSON, keeping what a library would lose and decoding depends on: repeated keys and the spelling of numbers.

const MOST_LEVELS: usize = 256;

pub enum Json {
    /// What an object has for a key that it lacks.
    Missing,
    Null,
    Bool(bool),
    Number(String),
    String(String),
    Array(Vec<Json>),
    Object(Vec<(String, Json)>),
}

impl Json {
    pub fn parse(mut text: &str) -> Option<Json> {
        let document = value(&mut text, 1)?;
        blanks(&mut text);
        text.is_empty().then_some(document)
    }

    /// The first member with this key.
    pub fn member(&self, key: &str) -> &Json {
        let Json::Object(members) = self else {
            return &Json::Missing;
        };
        members
            .iter()
            .find(|member| member.0 == key)
            .map_or(&Json::Missing, |member| &member.1)
    }

    pub fn description(&self) -> &'static str {
        match self {
            Json::Missing => "nothing",
            Json::Null => "null",
            Json::Bool(_) => "a boolean",
            Json::Number(_) => "a number",
            Json::String(_) => "a string",
            Json::Array(_) => "an array",
            Json::Object(_) => "an object",
        }
    }
}

fn blanks(text: &mut &str) {
    *text = text.trim_start_matches([' ', '\t', '\n', '\r']);
}

fn eat(text: &mut &str, token: &str) -> bool {
    blanks(text);
    text.strip_prefix(token).map(|rest| *text = rest).is_some()
}

fn sequence<T>(
    text: &mut &str,
    end: &str,
    item: impl Fn(&mut &str) -> Option<T>,
) -> Option<Vec<T>> {
    let mut items = Vec::new();
    while !eat(text, end) {
        (items.is_empty() || eat(text, ",")).then_some(())?;
        items.push(item(text)?);
    }
    Some(items)
}

fn string(text: &mut &str) -> Option<String> {
    blanks(text);
    let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
    let string = strings.next()?.ok()?;
    *text = &text[strings.byte_offset()..];
    Some(string)
}

fn number(text: &mut &str) -> Option<String> {
    let length = text.find(|c| !matches!(c, '0'..='9' | '-' | '+' | '.' | 'e' | 'E'));
    let (number, rest) = text.split_at(length.unwrap_or(text.len()));
    *text = rest;
    number
        .parse::<serde_json::Number>()
        .ok()
        .map(|_| number.into())
}

fn value(text: &mut &str, level: usize) -> Option<Json> {
    if level > MOST_LEVELS {
        None
    } else if eat(text, "[") {
        sequence(text, "]", |text| value(text, level + 1)).map(Json::Array)
    } else if eat(text, "{") {
        let member = |text: &mut &str| {
            let key = string(text)?;
            eat(text, ":").then_some(())?;
            Some((key, value(text, level + 1)?))
        };
        sequence(text, "}", member).map(Json::Object)
    } else if text.starts_with('"') {
        string(text).map(Json::String)
    } else {
        let words = [
            ("null", Json::Null),
            ("true", Json::Bool(true)),
            ("false", Json::Bool(false)),
        ];
        let word = words.into_iter().find(|(word, _)| eat(text, word));
        word.map(|(_, value)| value)
            .or_else(|| number(text).map(Json::Number))
    }
}
