//! The engine against a simpler one, on patterns that both read alike.

fn random_pattern(random: &mut fastrand::Rng, depth: usize) -> String {
    const ATOMS: &[&str] = &[
        "a", "a", "b", "ab", "ba", "é", " ", ".", "[ab]", "[^a]", r"\w", r"\W",
    ];
    const PLACES: &[&str] = &["^", "$", r"\b", r"\B"];
    const REPEATS: &[&str] = &["", "", "", "?", "*", "+", "??", "+?", "{2}", "{0,2}"];
    let mut pattern = String::new();
    for _ in 0..random.usize(1..6) {
        match random.usize(0..10) {
            0 | 1 => pattern.push('|'),
            2 => pattern.push_str(random.choice(PLACES).unwrap()),
            kind => {
                // Engines differ on which round of a loop that matches nothing a group keeps.
                pattern += &match kind {
                    3 if depth > 0 => format!("(a(?:{}))", random_pattern(random, depth - 1)),
                    _ => random.choice(ATOMS).unwrap().to_string(),
                };
                pattern.push_str(random.choice(REPEATS).unwrap());
            }
        }
    }
    pattern
}

fn groups(pattern: &str, text: &str, from: usize) -> Option<Vec<std::ops::Range<usize>>> {
    let mut groups = vec![0..0; crate::check(pattern).unwrap()];
    crate::groups(
        pattern,
        text,
        crate::find(pattern, text, from)?,
        &mut groups,
    );
    Some(groups)
}

#[test]
fn matches_and_groups_are_those_of_a_plain_engine() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let pattern = random_pattern(&mut random, 2);
        let plain = regex_lite::Regex::new(&pattern).unwrap();
        for _ in 0..8 {
            let text: String = (0..random.usize(0..12))
                .map(|_| random.choice(['a', 'a', 'b', 'é', ' ', '\n']).unwrap())
                .collect();
            let from = text.floor_char_boundary(random.usize(0..3));
            let expected = plain.captures_at(&text, from).map(|found| {
                let range = |group: Option<regex_lite::Match>| group.map_or(0..0, |it| it.range());
                found.iter().map(range).collect()
            });
            assert_eq!(
                groups(&pattern, &text, from),
                expected,
                "/{pattern}/ in {text:?} from {from}"
            );
            let is_match = crate::is_match(&pattern, &text);
            assert_eq!(is_match, plain.is_match(&text), "/{pattern}/ in {text:?}");
        }
    }
}

#[test]
fn the_first_alternative_wins_though_both_start_alike() {
    assert_eq!(crate::find("a?a|a?b", "ab", 0), Some(0..1));
    assert_eq!(crate::find("(?:ab|a)b|(?:ab|a)c", "abc", 0), Some(0..2));
}

#[test]
fn groups_are_found_in_a_match_too_long_to_backtrack_in() {
    let text = "a".repeat(400_000) + "bb";
    let expected = vec![0..400_002, 0..400_000, 400_000..400_002];
    assert_eq!(groups("(a+)(b+)", &text, 0), Some(expected));
}

#[test]
fn a_pattern_that_would_unfold_too_far_is_refused() {
    let deep = "(?:".repeat(2000) + &")".repeat(2000);
    for pattern in ["(a{1000}){1000}", "(?:(?:(?:){1000}){1000}){1000}", &deep] {
        assert_eq!(crate::check(pattern), Err("regex too large"));
    }
    assert_eq!(crate::check("(a{1000}){10}"), Ok(2));
}
