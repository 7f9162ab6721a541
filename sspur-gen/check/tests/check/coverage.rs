//! Compares the analysis of random matches with trying every value.

use crate::check;
use fastrand::Rng;

/// Longer than any two list patterns can tell apart.
const LONGEST_LIST: usize = 5;

#[derive(Clone)]
struct Value {
    flag: bool,
    option: Option<bool>,
    list: Vec<bool>,
}

/// A pattern's text, and which values it takes.
type Pattern<T> = (String, Box<dyn Fn(&T) -> bool>);

fn wildcard<T>() -> Pattern<T> {
    ("_".into(), Box::new(|_| true))
}

fn flag(rng: &mut Rng) -> Pattern<bool> {
    let wanted = rng.bool();
    if rng.bool() {
        wildcard()
    } else {
        (wanted.to_string(), Box::new(move |value| *value == wanted))
    }
}

fn option(rng: &mut Rng) -> Pattern<Option<bool>> {
    let (text, takes) = flag(rng);
    match rng.u8(..5) {
        0 => ("none".into(), Box::new(Option::is_none)),
        1 => (
            format!("some({text})"),
            Box::new(move |value| value.is_some_and(|inner| takes(&inner))),
        ),
        2 => (
            format!("none | some({text})"),
            Box::new(move |value| value.is_none_or(|inner| takes(&inner))),
        ),
        _ => wildcard(),
    }
}

fn list(rng: &mut Rng) -> Pattern<Vec<bool>> {
    if rng.u8(..4) == 0 {
        return wildcard();
    }
    let (mut texts, parts): (Vec<_>, Vec<_>) = (0..rng.usize(..3)).map(|_| flag(rng)).unzip();
    let rest = rng.bool().then(|| rng.usize(..=parts.len()));
    rest.into_iter()
        .for_each(|at| texts.insert(at, "..".into()));
    let takes = move |value: &Vec<bool>| {
        let Some(extra) = value
            .len()
            .checked_sub(parts.len())
            .filter(|extra| *extra == 0 || rest.is_some())
        else {
            return false;
        };
        let position = |at| {
            if rest.is_some_and(|rest| at >= rest) {
                at + extra
            } else {
                at
            }
        };
        parts
            .iter()
            .enumerate()
            .all(|(at, takes)| takes(&value[position(at)]))
    };
    (format!("[{}]", texts.join(", ")), Box::new(takes))
}

fn all_values() -> Vec<Value> {
    let lists = (0..=LONGEST_LIST).flat_map(|length| {
        (0..1 << length).map(move |bits| {
            (0..length)
                .map(|at| bits >> at & 1 == 1)
                .collect::<Vec<_>>()
        })
    });
    let mut values = Vec::new();
    for list in lists {
        for option in [None, Some(false), Some(true)] {
            values.extend([false, true].map(|flag| Value {
                flag,
                option,
                list: list.clone(),
            }));
        }
    }
    values
}

#[test]
fn the_analysis_agrees_with_trying_every_value() {
    let mut rng = Rng::with_seed(1);
    let (values, mut complete) = (all_values(), 0);
    for _ in 0..2_000 {
        let mut source =
            "fn f(v: (Opt[Bool], List[Bool], Bool), c: Bool) -> Int = match v".to_owned();
        let (mut left, mut unreachable): (Vec<_>, _) = (values.iter().collect(), Vec::new());
        for _ in 0..rng.usize(1..12) {
            let (option, list, flag, guarded) = (
                option(&mut rng),
                list(&mut rng),
                flag(&mut rng),
                rng.u8(..5) == 0,
            );
            let takes = |value: &&Value| {
                option.1(&value.option) && list.1(&value.list) && flag.1(&value.flag)
            };
            source += "\n| ";
            unreachable.extend((!left.iter().any(takes)).then_some(source.len()));
            source += &format!(
                "({}, {}, {}){} => 0",
                option.0,
                list.0,
                flag.0,
                if guarded { " if c" } else { "" }
            );
            left.retain(|value| guarded || !takes(value));
        }
        let found = check(&source).diagnostics;
        let warned = found
            .iter()
            .filter(|found| found.code == "W_ARM_UNREACHABLE")
            .map(|found| found.span.start as usize);
        let whole_arms: Vec<_> = warned
            .filter(|start| source[*start..].starts_with('('))
            .collect();
        assert_eq!(whole_arms, unreachable, "{source}");
        assert_eq!(
            found.iter().any(|found| found.code == "E_NONEXHAUSTIVE"),
            !left.is_empty(),
            "{source}"
        );
        complete += usize::from(left.is_empty());
    }
    assert!(
        (200..1_800).contains(&complete),
        "{complete} of the matches were complete"
    );
}
