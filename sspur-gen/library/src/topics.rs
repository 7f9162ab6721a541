//! Describes what is built in but has no row in the table: types, namespaces, effects, traits and
//! the names that the checker itself knows.

/// A built-in name, for `sspur doc` and for editors.
#[derive(Clone, Copy, Debug)]
pub struct Topic {
    /// How it would be declared. The first word is its kind, and the second starts with its name.
    pub header: &'static str,
    pub description: &'static str,
}

impl Topic {
    /// `type`, `namespace`, `effect`, `trait`, `fn` or `value`.
    pub fn kind(&self) -> &'static str {
        self.header.split(' ').next().unwrap_or_default()
    }

    pub fn name(&self) -> &'static str {
        let mut words = self.header.split([' ', '[', '(', ':']);
        words.nth(1).unwrap_or_default()
    }
}

/// The description of the first topic of that name.
pub fn about(name: &str) -> Option<&'static str> {
    let found = TOPICS.iter().find(|topic| topic.name() == name);
    found.map(|topic| topic.description)
}

const fn topic(header: &'static str, description: &'static str) -> Topic {
    Topic {
        header,
        description,
    }
}

#[rustfmt::skip]
pub const TOPICS: &[Topic] = &[
    topic("type Int", "A signed integer of 64 bits, whose operators trap on overflow."),
    topic("type F64", "A floating-point number of 64 bits."),
    topic("type Bool", "`true` or `false`."),
    topic("type Unit", "The type whose only value is `()`, given by code that has no result."),
    topic("type Str", "Text in UTF-8, whose positions and lengths count characters."),
    topic("type StrBuf", "Text that is built up piece by piece, starting from `str_buf()`."),
    topic("type List[A]", "A sequence counted from 0, written `[a, b]` or `a..b`; `xs with [i] := x` replaces one element."),
    topic("type Opt[A]", "A value that may be missing: `some(x)` or `none`."),
    topic("type Res[A, E]", "A result or the reason that there is none: `ok(x)` or `err(e)`."),
    topic("type Map[K, V]", "Values stored under keys of any type of data, starting from `empty_map()`."),
    topic("type HashMap[K, V]", "A map that behaves as `Map` does, starting from `hash_map()`."),
    topic("type Set[A]", "Values without repeats, starting from `empty_set()`."),
    topic("type HashSet[A]", "A set that behaves as `Set` does but has no `min` or `max`, starting from `hash_set()`."),
    topic("type Heap[A]", "A priority queue that gives its least element first, starting from `empty_heap()`."),
    topic("type Secret[A]", "A value that cannot be shown or compared, made by `secret(x)`."),
    topic("type Pii[A]", "Personal data that is shown as `<redacted>`, made by `pii(x)`."),
    topic("type Untrusted[A]", "Outside input that cannot be interpolated, made by `untrusted(x)`."),
    topic("type Guess[A]", "A value with a confidence, made by `guess(x, conf)`."),
    topic("type Atomic[Int]", "An integer that tasks share and change, made by `atomic(x)`."),
    topic("type Chan[A]", "A queue of any length between tasks, made by `chan()`; `for` receives until it is closed."),
    topic("type BigInt", "An integer of any size, made by `big(n)` or `parse_big(s)`."),
    topic("type Dec", "An exact decimal number with a fixed count of decimals, made by `decimal(s)`."),
    topic("type Ratio", "An exact fraction in lowest terms, made by `ratio(n, d)`."),
    topic("type Complex", "A complex number of two `F64` parts, made by `complex(re, im)` or `polar(r, theta)`."),
    topic("type Regex", "A regular expression that matches in linear time, made by `regex(p)`."),
    topic("type Bytes", "A sequence of bytes, made by `bytes(xs)` or `s.to_bytes`."),
    topic("type Bits", "A row of flags whose length is fixed, made by `bits(n)`."),
    topic("type View[A]", "A sequence whose elements are computed only when they are asked for, made by `xs.view`."),
    topic("type FlatMap[K, V]", "A map held as a sorted list of keys and a list of values, starting from `empty_flat_map()`."),
    topic("type MdSpan[A]", "A list seen as an array of several dimensions, made by `mdspan(data, shape)`."),
    topic("type Time", "A moment in UTC, to the millisecond, made by `now()`, `date(y, m, d)` and others."),
    topic("type Duration", "A signed length of time in milliseconds, made by `secs(n)`, `days(n)` and others."),
    topic("type Zone", "A time zone, made by `time_zone(name)`, `local_zone()` or `fixed_zone(minutes)`."),
    topic("type Locale", "A region's way of writing numbers and dates and of sorting text, made by `locale(tag)`."),
    topic("type Rng", "A seeded generator of random numbers, made by `rng(seed)`; each draw gives the next generator."),
    topic("type File", "An open file with a position, made by `open_file` or `with_file`."),
    topic("type Proc", "A child process, started by `proc.spawn`."),
    topic("type Db", "A connection to an SQLite database."),
    topic("type DbErr", "Why a call to a database failed."),
    topic("type Request", "An HTTP request, as a client sends it or a server receives it."),
    topic("type Response", "An HTTP response."),
    topic("type Server", "The settings of an HTTP server."),
    topic("type HttpErr", "Why an HTTP request failed."),

    topic("fn some[A](x: A) -> Opt[A]", "An `Opt` that has the value `x`; it is also a pattern."),
    topic("value none: Opt[A]", "The `Opt` that has no value; it is also a pattern."),
    topic("fn ok[A, E](x: A) -> Res[A, E]", "A `Res` that has the result `x`; it is also a pattern."),
    topic("fn err[A, E](e: E) -> Res[A, E]", "A `Res` that has the error `e`; it is also a pattern."),
    topic("fn yield[T](x: T) -> Unit ! yield[T]", "Hands `x` to the `for` loop that is running this generator."),
    topic("fn resume(v)", "In a handler's arm, makes the operation return `v`, and gives the value that the `handle` then has."),
    topic("fn str(x: Self) -> Str", "`x.str` is the text of any value, the same that `\"{x}\"` inserts."),
    topic("fn eq(a: Self, b: Self) -> Bool", "The method of the trait `Eq`: whether the two are equal."),
    topic("fn cmp(a: Self, b: Self) -> Int", "The method of the trait `Ord`: negative, zero or positive as `a` is less, equal or greater."),
    topic("fn show(x: Self) -> Str", "The method of the trait `Show`: the same as `.str`, unless an impl is written."),
    topic("fn hash(x: Self) -> Int", "The method of the trait `Hash`: the FNV-1a hash of `.str`, unless an impl is written."),
    topic("fn to_json(x: Self) -> Str", "The method of the trait `Json`: the same as `json.encode`, unless an impl is written."),
    topic("fn add(a: Self, b: Self) -> Self", "The method of the trait `Add`: `a + b`."),
    topic("fn sub(a: Self, b: Self) -> Self", "The method of the trait `Sub`: `a - b`."),
    topic("fn mul(a: Self, b: Self) -> Self", "The method of the trait `Mul`: `a * b`."),
    topic("fn div(a: Self, b: Self) -> Self", "The method of the trait `Div`: `a / b`."),
    topic("fn neg(a: Self) -> Self", "The method of the trait `Neg`: `-a`."),
    topic("fn index(x: Self, k: K) -> V", "The method of the trait `Index`: `x[k]`."),

    topic("trait Eq", "Types whose `eq` method decides `==` and `!=`; it can be derived."),
    topic("trait Ord", "Types whose `cmp` method decides `<`, `<=`, `>` and `>=`; it can be derived."),
    topic("trait Show", "Types with a `show` method that gives their text; it can be derived."),
    topic("trait Hash", "Types with a `hash` method; it can be derived."),
    topic("trait Json", "Types with a `to_json` method; it can be derived."),
    topic("trait Add", "Types whose `add` method is their `+`."),
    topic("trait Sub", "Types whose `sub` method is their `-`."),
    topic("trait Mul", "Types whose `mul` method is their `*`."),
    topic("trait Div", "Types whose `div` method is their `/`."),
    topic("trait Neg", "Types whose `neg` method is their prefix `-`."),
    topic("trait Index[K, V]", "Types whose `index` method lets them be read as `x[k]`."),
    topic("trait Copy", "A bound that every type meets."),

    topic("namespace json", "Writes values as JSON, and reads them back."),
    topic("namespace log", "Logs lines that have a level."),
    topic("namespace http", "An HTTP client and server."),
    topic("namespace db", "SQLite databases."),
    topic("namespace crypto", "Hashes, encryption, signatures, passwords and secure random numbers."),
    topic("namespace uuid", "Makes and reads UUIDs."),
    topic("namespace csv", "Reads and writes comma-separated values."),
    topic("namespace gzip", "Compression in the gzip format."),
    topic("namespace deflate", "Compression in the deflate format."),
    topic("namespace zstd", "Compression in the Zstandard format."),
    topic("namespace config", "Reads a program's settings into a record."),
    topic("namespace proc", "Starts processes that run beside the program."),

    topic("effect log", "Prints lines with `log`; a `handle` can take them instead."),
    topic("effect fail[E]", "May `raise` an error of type `E`; `catch` removes it."),
    topic("effect yield[T]", "Gives values of type `T` with `yield`; a `for` loop or a `handle` removes it."),
    topic("effect div", "May never finish, because of a `while` loop."),
    topic("effect conc", "Makes or uses atomics and channels."),
    topic("effect ffi", "Calls an `extern fn`."),
    topic("effect fs", "Reads or changes files."),
    topic("effect io", "Reads standard input or writes standard error."),
    topic("effect proc", "Runs other processes, or ends this one."),
    topic("effect time", "Reads a clock or the time zones, or sleeps."),
    topic("effect env", "Reads the program's arguments or environment variables."),
    topic("effect rand", "Takes random numbers from the operating system."),
    topic("effect db", "Uses a database."),
    topic("effect net", "Uses the network."),
];

#[cfg(test)]
mod tests {
    use super::*;

    fn is_a_sentence(text: &str) -> bool {
        text.len() > 5 && text.ends_with('.')
    }

    #[test]
    fn every_row_has_a_description() {
        let bare = crate::all().filter(|(_, row)| !is_a_sentence(row.description));
        let bare: Vec<_> = bare.map(|(_, row)| row.header()).collect();
        assert!(bare.is_empty(), "add .doc(\"...\") to {bare:#?}");
    }

    #[test]
    fn every_type_and_namespace_has_a_topic() {
        let types = crate::TYPES.iter().map(|ty| ("type", ty.name));
        let namespaces = crate::NAMESPACES.iter().map(|name| ("namespace", *name));
        for wanted in types.chain(namespaces) {
            let found = TOPICS.iter().find(|it| (it.kind(), it.name()) == wanted);
            assert!(
                found.is_some_and(|it| is_a_sentence(it.description)),
                "{wanted:?}"
            );
        }
    }
}
