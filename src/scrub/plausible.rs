//! Tells a secret from the code, prose and examples that stand beside the same names.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::bytes::Regex;

use super::names::{Hint, words};
use super::vocabulary::{is_among, pattern};

/// How far the syntax around a value shows that it is data. The less it does, the more the value must show it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Syntax {
    /// `password = "…"`, `PASSWORD=…`, `--password …`
    Literal,
    /// `password: …` with nothing after it, as in YAML.
    Line,
    /// `login(password=…, user=…)`, where a variable is as likely.
    Expression,
    /// `password …`, where any word may come.
    Prose,
}

pub fn is_secret(hint: Hint, syntax: Syntax, value: &[u8]) -> bool {
    let value = &value[..value.len().min(256)];
    let is_password = hint == Hint::Password;
    if value.len() < if is_password { 4 } else { 6 } || is_stand_in(value) || is_sentence(value) {
        return false;
    }
    let (has_digit, has_letter) = (value.iter().any(u8::is_ascii_digit), value.iter().any(u8::is_ascii_alphabetic));
    let is_variable = || {
        let is_telling = |word: &[u8]| is_among(word, "password passwd pass pwd pw token key secret");
        let is_name = value.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_') && is_words(value);
        is_name && value.iter().filter(|byte| byte.is_ascii_digit()).count() < 2 && words(value).any(is_telling)
    };
    let is_mixed = has_digit && (has_letter || is_password) && !is_variable();
    match (hint, syntax) {
        (Hint::Weak | Hint::Cookie | Hint::Parameter, Syntax::Prose) => false,
        (Hint::Weak | Hint::Cookie, _) => is_login(value) || (has_letter && is_random(value) && !is_address(value)),
        (Hint::Parameter, _) => value.len() >= 12 && is_random(value),
        (_, Syntax::Literal) => true,
        (_, Syntax::Line) if is_password => !is_variable(),
        (_, Syntax::Line) => is_mixed || is_random(value) || (value.len() >= 16 && value.contains(&b'-')),
        (_, Syntax::Expression) => is_random(value) || (is_mixed && !value.contains(&b'_')),
        (_, Syntax::Prose) => value.len() >= 10 && has_digit && has_letter && is_random(value) && !is_address(value),
    }
}

/// Whether the value only says where the secret is, what type it has, or where it would go.
pub fn is_stand_in(value: &[u8]) -> bool {
    const WORDS: &str = "true false null none nil undefined string number boolean bool bytes text object unknown \
        secretstr securestring required optional include omit same-origin password pass secret token bearer basic \
        redacted hidden masked empty unset missing invalid incorrect expired enabled disabled default value input await";
    static FORMS: LazyLock<Regex> = LazyLock::new(|| {
        let variable = r"[A-Z]+(?:_[A-Z]+)+_?$|\$(?:[A-Za-z_]+|[A-Z_]{3}[A-Z0-9_]*|[0-9])$|%\w+%$|[@:][a-z_]+$";
        let expression = r"[$#]\{|\$\(|\$env:|\$[a-z_A-Z]+(?:->|\[|\.[a-zA-Z_]+$)|\{\{|\{%|<%|%\(|\{[A-Za-z_.]*[}\[(]";
        let example =
            r"<[A-Za-z_ .-]*(?:>|$)|\[[A-Za-z_ -]*\]$|\([a-z ]*\)?$|--[a-z-]*(?:[= ]|$)|![A-Za-z]+$|[xX*.#_-]+$";
        let path = r"(?:\.{1,2}|~)/|/(?:[a-z]+|Users)(?:/|$)|[A-Za-z]:\\|[\w./-]+\.(?:json|pem|txt|ya?ml|env|key)$";
        let version = r"[\^~<>=v]*[0-9]+\.[0-9]+(?:\.[0-9x]+(?:-[a-z.0-9]+)?)?$";
        let anywhere = r"process\.env|os\.environ|(?i:your[_-])|\.\.\.|\xe2\x80[\xa6\xa2]|\*\*\*";
        pattern(&format!("(?-u)^(?:{variable}|{expression}|{example}|{path}|{version})|{anywhere}"))
    });
    // One key in base64 of a few hundred begins like a path.
    let is_key = value.starts_with(b"/")
        && value.len() >= 24
        && value.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(byte))
        && value.iter().any(u8::is_ascii_uppercase)
        && is_random(value);
    is_among(value, WORDS) || (FORMS.is_match(value) && !is_key)
}

/// A label or a message, unlike a passphrase, has small words or speaks of the secret.
fn is_sentence(value: &[u8]) -> bool {
    const WORDS: &str = "a an the of to for in on is are be not no or and if with your you must enter please password \
        token key required invalid failed missing expired optional string str";
    value.contains(&b' ') && value.split(|byte| b" ,.:()".contains(byte)).any(|word| is_among(word, WORDS))
}

/// Whether it is made of words, as a name is: `next_token`, `oauth2Client`.
fn is_words(value: &[u8]) -> bool {
    let (numbers, letters): (Vec<_>, Vec<_>) = words(value).partition(|word| word[0].is_ascii_digit());
    value.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_-./:".contains(byte))
        && matches!(numbers[..], [] | [[_] | [_, _] | [_, _, _]])
        && letters.iter().all(|word| word.len() < 16)
        && letters.iter().map(|word| word.len()).sum::<usize>() >= 3 * letters.len()
}

pub fn is_random(value: &[u8]) -> bool {
    let plain = value.iter().filter(|byte| byte.is_ascii_alphanumeric()).count();
    value.len() >= 8 && 2 * plain >= value.len() && !value.contains(&b' ') && !is_words(value)
}

fn is_address(value: &[u8]) -> bool {
    memchr::memmem::find(value, b"://").is_some()
}

/// Whether it is `user:password` in base64.
pub fn is_login(value: &[u8]) -> bool {
    BASE64_STANDARD.decode(value).is_ok_and(|login| login.contains(&b':') && login.iter().all(u8::is_ascii_graphic))
}

/// Whether a value with no quotes is a call, a subscript, a type or a member. `line` is the rest of the line from
/// its start, since a space may cut it short.
pub fn is_code(value: &[u8], line: &[u8], syntax: Syntax) -> bool {
    static FORMS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
        let (name, dot) = (r"[A-Za-z_$]\w*", r"(?:[?!]?\.|::|->)");
        let path = format!("[&*!@(]*{name}(?:{dot}{name})*");
        let after = r"(?:[^\w!@#$%^&*]|!?$)";
        [
            format!(r#"^(?:{path}[(\[]["')]|[a-z]+[._][a-z_.]+[(\[])"#),
            format!(r"^(?:{path}(?:!|::)?|[&*]*)(?:\(.*\){after}|\[.*\]{after}|<.*>{after}|\{{.*\}}{after}|[(\[{{<](?:.*[,(\[{{])?\s*$)"),
            format!(r"^(?:[&*!@(]*{name}(?:{dot}{name})*{dot}[A-Za-z_](?:\w*[A-Za-z_])?|[&*!]+'?[A-Za-z_]+)[?!]?$"),
            r"^[A-Za-z_]*[A-Z][a-z]*(?:Str|String|Type|Field|Hash|Input)$".into(),
        ]
        .map(|source| pattern(&format!("(?-u){source}")))
    });
    let [sure_call, brackets, member, type_name] = &*FORMS;
    let mut parts = value.split(|byte| !byte.is_ascii_alphanumeric());
    let is_readable = parts.all(|part| part.len() < 10 || is_words(part));
    let is_likely = || is_readable && (brackets.is_match(line) || member.is_match(value) || type_name.is_match(value));
    sure_call.is_match(line) || (syntax != Syntax::Literal && is_likely())
}
