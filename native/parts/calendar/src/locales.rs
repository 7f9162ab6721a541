//! How each locale writes numbers, dates and times.

use sspur_parts::calendar::{Civil, Style};

struct Locale {
    tag: &'static str,
    group_mark: char,
    decimal_mark: char,
    /// How many digits are in each group but the last, which has three.
    group: usize,
    months: &'static str,
    /// A pattern for each `Style`. `d`, `m` and `h` are the day, month and hour, and their capitals
    /// are the same in two digits. `y` is the year, `B` the month's name, and `N` the minute. `i` is
    /// the hour of twelve, and `p` or `P` the half of the day.
    patterns: [&'static str; 3],
}

const ENGLISH: Locale = Locale {
    tag: "en-US",
    group_mark: ',',
    decimal_mark: '.',
    group: 3,
    months: "January February March April May June July August September October November December",
    patterns: ["m/d/y", "B d, y", "i:N P"],
};

const LOCALES: [Locale; 6] = [
    ENGLISH,
    Locale {
        tag: "en-GB",
        patterns: ["D/M/y", "d B y", "H:N"],
        ..ENGLISH
    },
    Locale {
        tag: "de-DE",
        group_mark: '.',
        decimal_mark: ',',
        group: 3,
        months: "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
        patterns: ["D.M.y", "d. B y", "H:N"],
    },
    Locale {
        tag: "fr-FR",
        group_mark: '\u{202f}',
        decimal_mark: ',',
        group: 3,
        months: "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
        patterns: ["D/M/y", "d B y", "H:N"],
    },
    Locale {
        tag: "ja-JP",
        patterns: ["y/M/D", "y年m月d日", "h:N"],
        ..ENGLISH
    },
    Locale {
        tag: "hi-IN",
        group: 2,
        months: "जनवरी फ़रवरी मार्च अप्रैल मई जून जुलाई अगस्त सितंबर अक्टूबर नवंबर दिसंबर",
        patterns: ["d/m/y", "d B y", "i:N p"],
        ..ENGLISH
    },
];

fn find(tag: &str) -> Option<&'static Locale> {
    LOCALES.iter().find(|locale| locale.tag == tag)
}

pub fn is_locale(tag: &str) -> bool {
    find(tag).is_some()
}

pub fn number(tag: &str, plain: &str) -> String {
    let locale = find(tag).unwrap_or(&ENGLISH);
    let (sign, unsigned) = plain.split_at(usize::from(plain.starts_with('-')));
    let (whole, rest) = unsigned.split_at(unsigned.bytes().take_while(u8::is_ascii_digit).count());
    let mut out = String::from(sign);
    for (digit, after) in whole.chars().zip((0..whole.len()).rev()) {
        out.push(digit);
        if after >= 3 && (after - 3).is_multiple_of(locale.group) {
            out.push(locale.group_mark);
        }
    }
    out.extend(
        rest.chars()
            .map(|it| if it == '.' { locale.decimal_mark } else { it }),
    );
    out
}

pub fn moment(tag: &str, style: Style, at: Civil) -> String {
    let locale = find(tag).unwrap_or(&ENGLISH);
    let half = if at.hour < 12 { "am" } else { "pm" };
    let piece = |code| match code {
        'y' => at.year.to_string(),
        'm' => at.month.to_string(),
        'M' => format!("{:02}", at.month),
        'B' => locale
            .months
            .split(' ')
            .skip(at.month as usize - 1)
            .take(1)
            .collect(),
        'd' => at.day.to_string(),
        'D' => format!("{:02}", at.day),
        'h' => at.hour.to_string(),
        'H' => format!("{:02}", at.hour),
        'i' => ((at.hour + 11) % 12 + 1).to_string(),
        'N' => format!("{:02}", at.minute),
        'p' => half.into(),
        'P' => half.to_ascii_uppercase(),
        literal => literal.to_string(),
    };
    locale.patterns[style as usize].chars().map(piece).collect()
}
