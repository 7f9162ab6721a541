//! The rows of `Opt`, `Res` and the safety wrappers.

use crate::builtin::{Builtin, GLOBAL, Inline, call, inline};

#[rustfmt::skip]
pub const ROWS: &[Builtin] = &[
    inline("Opt[A]", "is_some() -> Bool", Inline::IsSome),
    inline("Opt[A]", "is_none() -> Bool", Inline::IsNone),
    inline("Opt[A]", "or(d: A) -> A", Inline::OptOr),
    inline("Opt[A]", "get() -> A", Inline::OptGet),
    inline("Opt[A]", "map[B, e](f: A -> B ! e) -> Opt[B] ! e", Inline::OptMap),
    inline("Opt[A]", "and_then[B, e](f: A -> Opt[B] ! e) -> Opt[B] ! e", Inline::OptAndThen),
    inline("Opt[A]", "ok_or[E](e: E) -> A ! fail[E]", Inline::OkOr),
    inline("Res[A, E]", "is_ok() -> Bool", Inline::IsOk),
    inline("Res[A, E]", "is_err() -> Bool", Inline::IsErr),
    inline("Res[A, E]", "or(d: A) -> A", Inline::ResOr),
    inline("Res[A, E]", "get() -> A ! fail[E]", Inline::ResGet),
    inline("Res[A, E]", "map[B, e](f: A -> B ! e) -> Res[B, E] ! e", Inline::ResMap),
    inline("Res[A, E]", "and_then[B, e](f: A -> Res[B, E] ! e) -> Res[B, E] ! e", Inline::ResAndThen),
    inline(GLOBAL, "secret[A](x: A) -> Secret[A]", Inline::Identity),
    inline(GLOBAL, "pii[A](x: A) -> Pii[A]", Inline::Identity),
    inline(GLOBAL, "untrusted[A](x: A) -> Untrusted[A]", Inline::Identity),
    call(GLOBAL, "guess[A](x: A, conf: F64) -> Guess[A]", "ss_guess"),
    inline("Secret[A]", "check(f: A -> Bool) -> Bool", Inline::Apply),
    inline("Secret[A]", "map[B](f: A -> B) -> Secret[B]", Inline::Apply),
    inline("Secret[A]", "expose(reason: Str) -> A", Inline::Identity),
    inline("Pii[A]", "map[B](f: A -> B) -> Pii[B]", Inline::Apply),
    inline("Pii[A]", "expose(reason: Str) -> A", Inline::Identity),
    inline("Untrusted[A]", "validate[B](f: A -> Opt[B]) -> Opt[B]", Inline::Apply),
    inline("Untrusted[A]", "trust(reason: Str) -> A", Inline::Identity),
    call("Guess[A]", "conf() -> F64", "ss_guess_conf"),
    call("Guess[A]", "map[B](f: A -> B) -> Guess[B]", "ss_guess_map"),
    call("Guess[A]", "accept(reason: Str) -> A", "ss_guess_accept"),
    call("Guess[A]", "at_least(min: F64) -> Opt[A]", "ss_guess_at_least"),
    call("Guess[A]", "verify(f: A -> Bool) -> Opt[A]", "ss_guess_verify"),
];
