//! What the name of a variable, key, flag or header says about its value.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::vocabulary::{is_among, pattern};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hint {
    /// A person may have chosen the value, so it can be short, or a plain word.
    Password,
    Secret,
    /// The value may start with a scheme, as in `Bearer …`.
    Authorization,
    /// The value may be a list of `name=value`.
    Cookie,
    /// The name has harmless uses too, so the value must look random.
    Weak,
    /// Like `Weak`, but only as the parameter of a URL or a cookie.
    Parameter,
}

/// Every name that gives a hint holds one of these.
static STEM: LazyLock<Regex> = LazyLock::new(|| {
    pattern("(?i-u)token|secret|pass|pw|psw|psk|key|cred|auth|cookie|sess|sid|sig|salt|pepper|jwt|bearer|pat|code")
});

/// Endings that leave a name's meaning as it is: `SECRET_KEY_BASE`, `DB_PASSWORD_PROD`.
const NEUTRAL: &str = "base value val data str string text plain plaintext raw hex b encoded hash v old new prod \
    production dev development staging stage test live local backup primary secondary confirm confirmation";

/// Endings that make a name about a secret: `TOKEN_URL`, `apiKeySource`.
const ABOUT: &str = "file path dir url uri endpoint host name names id ids uuid type kind source count length len size \
    limit budget usage ttl at in time timeout date expiry expires expiration lifetime age header env var field label \
    prefix suffix pattern regex format policy algorithm method mode provider helper command arn ref version address \
    error message hint prompt placeholder class sha commit index stdin scope scopes manager store service";

const HARMLESS_TOKENS: &str = "progress page next continuation pagination cancellation cancel sync bos eos pad unk sep \
    cls mask max per design";

const HARMLESS_KEYS: &str = "public pub publishable cache sort primary foreign partition idempotency row object";

const SECRET_KEYS: &str = "api access private priv secret signing encryption account auth license licence master app \
    application client consumer shared subscription admin service deploy hmac aes crypto ssh";

fn is_in_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-.".contains(byte)
}

/// The next name at or after `from` that may give a hint.
pub fn next(text: &[u8], from: usize) -> Option<Range<usize>> {
    let stem = STEM.find_at(text, from)?;
    let start = stem.start() - text[from..stem.start()].iter().rev().take_while(|byte| is_in_name(byte)).count();
    Some(start..stem.end() + text[stem.end()..].iter().take_while(|byte| is_in_name(byte)).count())
}

/// The runs of letters and of digits, split where camelCase starts a word.
pub fn words(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = name;
    std::iter::from_fn(move || {
        rest = &rest[rest.iter().position(u8::is_ascii_alphanumeric)?..];
        let run = |from: usize, belongs: fn(&u8) -> bool| from + rest[from..].iter().take_while(|b| belongs(b)).count();
        let length = match run(0, u8::is_ascii_uppercase) {
            0 if rest[0].is_ascii_digit() => run(0, u8::is_ascii_digit),
            capitals @ (0 | 1) => run(capitals, u8::is_ascii_lowercase),
            capitals => capitals - usize::from(rest.get(capitals).is_some_and(u8::is_ascii_lowercase)),
        };
        rest.split_off(..length)
    })
}

pub fn hint(name: &[u8]) -> Option<Hint> {
    let name = &name[name.len().saturating_sub(128)..];
    if !STEM.is_match(name) {
        return None;
    }
    let mut all: Vec<_> = words(name).filter(|word| !word[0].is_ascii_digit()).collect();
    while all.pop_if(|word| is_among(word, NEUTRAL)).is_some() {}
    let is_variable = !name.iter().any(u8::is_ascii_lowercase);
    ending(&all, is_variable).or_else(|| {
        // `GITHUB_TOKEN_CI` may hold a secret, but `token.rs` and `secret.length` don't.
        let own: Vec<_> = words(name.rsplit(|byte| *byte == b'.').next()?).collect();
        let is_telling = |end| matches!(ending(&own[..end], false), Some(Hint::Password | Hint::Secret));
        (!is_among(all.last()?, ABOUT) && (1..own.len()).any(is_telling)).then_some(Hint::Weak)
    })
}

fn ending(words: &[&[u8]], is_variable: bool) -> Option<Hint> {
    let (last, before) = words.split_last()?;
    let (last, before) = (last.to_ascii_lowercase(), before.last().copied().unwrap_or_default());
    let ends = |endings: &str| endings.split(' ').any(|ending| last.ends_with(ending.as_bytes()));
    Some(match &last[..] {
        _ if ends("password passwd passphrase passcode") => Hint::Password,
        b"pass" if is_among(before, "by first second render proxy") => return None,
        b"pass" | b"pwd" | b"pw" | b"psw" | b"pswd" | b"psk" => Hint::Password,
        b"sshpass" | b"dbpass" | b"requirepass" | b"storepass" | b"keypass" | b"masterauth" => Hint::Password,
        b"token" if is_among(before, HARMLESS_TOKENS) => return None,
        _ if ends("token secret credential credentials") => Hint::Secret,
        b"key" if is_among(before, HARMLESS_KEYS) => return None,
        b"key" | b"pat" if is_variable && !before.is_empty() => Hint::Secret,
        b"key" if is_among(before, SECRET_KEYS) => Hint::Secret,
        b"key" if before.is_empty() => Hint::Parameter,
        _ if ends("apikey") || last.strip_suffix(b"key").is_some_and(|kind| is_among(kind, SECRET_KEYS)) => {
            Hint::Secret
        }
        b"authorization" => Hint::Authorization,
        b"cookie" | b"cookies" => Hint::Cookie,
        b"auth" if is_variable && !before.is_empty() => Hint::Secret,
        b"key" | b"auth" | b"creds" | b"jwt" | b"bearer" | b"pat" | b"salt" | b"pepper" => Hint::Weak,
        b"passwords" | b"secrets" => Hint::Weak,
        b"keys" | b"tokens" if is_among(before, SECRET_KEYS) => Hint::Weak,
        b"sig" | b"signature" | b"code" | b"sid" | b"session" => Hint::Parameter,
        b"id" if is_among(before, "session") => Hint::Parameter,
        _ if ends("sessionid sessid") => Hint::Parameter,
        _ => return None,
    })
}
