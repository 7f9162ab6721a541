//! The rows of `Opt`, `Res` and the safety wrappers.

use crate::builtin::{Builtin, GLOBAL, Inline, call, inline};

#[rustfmt::skip]
pub const ROWS: &[Builtin] = &[
    inline("Opt[A]", "is_some() -> Bool", Inline::IsSome)
        .doc("Whether there is a value."),
    inline("Opt[A]", "is_none() -> Bool", Inline::IsNone)
        .doc("Whether it is `none`."),
    inline("Opt[A]", "or(d: A) -> A", Inline::OptOr)
        .doc("The value, or `d` for `none`; `d` is evaluated in both cases."),
    inline("Opt[A]", "get() -> A", Inline::OptGet)
        .doc("The value; traps on `none`."),
    inline("Opt[A]", "map[B, e](f: A -> B ! e) -> Opt[B] ! e", Inline::OptMap)
        .doc("`some` of what `f` makes of the value, or `none` if there is no value."),
    inline("Opt[A]", "and_then[B, e](f: A -> Opt[B] ! e) -> Opt[B] ! e", Inline::OptAndThen)
        .doc("What `f` gives for the value, or `none` if there is no value."),
    inline("Opt[A]", "ok_or[E](e: E) -> A ! fail[E]", Inline::OkOr)
        .doc("The value; on `none` it raises `e` as an error."),
    inline("Res[A, E]", "is_ok() -> Bool", Inline::IsOk)
        .doc("Whether it is an `ok`."),
    inline("Res[A, E]", "is_err() -> Bool", Inline::IsErr)
        .doc("Whether it is an `err`."),
    inline("Res[A, E]", "or(d: A) -> A", Inline::ResOr)
        .doc("The value of an `ok`, or `d` for an `err`; `d` is evaluated in both cases."),
    inline("Res[A, E]", "get() -> A ! fail[E]", Inline::ResGet)
        .doc("The value of an `ok`; on an `err` it raises what that holds."),
    inline("Res[A, E]", "map[B, e](f: A -> B ! e) -> Res[B, E] ! e", Inline::ResMap)
        .doc("`ok` of what `f` makes of the value, or the same `err`."),
    inline("Res[A, E]", "and_then[B, e](f: A -> Res[B, E] ! e) -> Res[B, E] ! e", Inline::ResAndThen)
        .doc("What `f` gives for the value of an `ok`, or the same `err`."),
    inline(GLOBAL, "secret[A](x: A) -> Secret[A]", Inline::Identity)
        .doc("Wraps `x` so that the checker refuses to show or compare it."),
    inline(GLOBAL, "pii[A](x: A) -> Pii[A]", Inline::Identity)
        .doc("Wraps personal data, so that it is shown as `<redacted>`."),
    inline(GLOBAL, "untrusted[A](x: A) -> Untrusted[A]", Inline::Identity)
        .doc("Wraps outside input so that the checker refuses to interpolate it."),
    call(GLOBAL, "guess[A](x: A, conf: F64) -> Guess[A]", "ss_guess")
        .doc("Wraps `x` with a confidence; traps unless `conf` is from 0 to 1."),
    inline("Secret[A]", "check(f: A -> Bool) -> Bool", Inline::Apply)
        .doc("Whether the pure function `f` is true of the secret value."),
    inline("Secret[A]", "map[B](f: A -> B) -> Secret[B]", Inline::Apply)
        .doc("Applies the pure function `f` to the value, and wraps the result in the same way."),
    inline("Secret[A]", "expose(reason: Str) -> A", Inline::Identity)
        .doc("The value itself; `reason` must be a string literal, and the call is listed as an audit note."),
    inline("Pii[A]", "map[B](f: A -> B) -> Pii[B]", Inline::Apply)
        .doc("Applies the pure function `f` to the value, and wraps the result in the same way."),
    inline("Pii[A]", "expose(reason: Str) -> A", Inline::Identity)
        .doc("The value itself; `reason` must be a string literal, and the call is listed as an audit note."),
    inline("Untrusted[A]", "validate[B](f: A -> Opt[B]) -> Opt[B]", Inline::Apply)
        .doc("Passes the value to the pure function `f`, which gives `some` of what may be used, or `none`."),
    inline("Untrusted[A]", "trust(reason: Str) -> A", Inline::Identity)
        .doc("The value itself; `reason` must be a string literal, and the call is listed as an audit note."),
    call("Guess[A]", "conf() -> F64", "ss_guess_conf")
        .doc("The confidence, from 0 to 1."),
    call("Guess[A]", "map[B](f: A -> B) -> Guess[B]", "ss_guess_map")
        .doc("Applies the pure function `f` to the value, and keeps the confidence."),
    call("Guess[A]", "accept(reason: Str) -> A", "ss_guess_accept")
        .doc("The value itself; `reason` must be a string literal, and the call is listed as an audit note."),
    call("Guess[A]", "at_least(min: F64) -> Opt[A]", "ss_guess_at_least")
        .doc("The value if its confidence reaches `min`, and otherwise `none`."),
    call("Guess[A]", "verify(f: A -> Bool) -> Opt[A]", "ss_guess_verify")
        .doc("The value if the pure function `f` is true of it, and otherwise `none`."),
];
