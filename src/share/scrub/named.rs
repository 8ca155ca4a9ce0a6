//! Secrets that only their name gives away: the values of variables, keys and flags.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use super::escapes::unescaped;
use super::placeholders::Kind;
use super::shapes::{Shape, last_group, run_before};
use super::strings::Place;
use super::vocabulary::{is_known, pattern};

/// How a secret's name ends. `input_tokens` and `apiKeySource` end otherwise.
const SECRET: &str = "(?:(?i-u:token|secret|passw(?:or)?d|passphrase|credentials?|_auth\
    |(?:api|access|private|secret|signing|encryption|account|auth|license)[_-]?key)|_KEY|_PASS|_PWD|_PAT)";

const ACCOUNT: &str = "(?i-u:(?:organi[sz]ation|org|account)_?(?:uuid|name)|organi[sz]ation_?id)";

/// The keys of an `account` object that say who it is.
const HOLDER: &str = "(?:organization|name|displayName|fullName|uuid|id)";

static NAMES: LazyLock<[Regex; 3]> =
    LazyLock::new(|| [format!("{SECRET}$"), format!("^{ACCOUNT}$"), format!("^{HOLDER}$")].map(|name| pattern(&name)));

pub fn shapes() -> [Shape; 4] {
    let value = r#"(?:"([^"\n]+)"|'([^'\n]+)'|["']?([^\s"'`,;&\\<>(){}\[\]]+))"#;
    let string = r#""[ \t]*:[ \t]*"([^"\n]+)""#;
    let account = format!(
        r#""(?:{ACCOUNT}|(?:account|oauthAccount)"[ \t]*:[ \t]*\{{[^{{}}]*?"(?:organization|displayName)){string}"#
    );
    [
        Shape {
            kind: Kind::Secret,
            source: format!(r#"({SECRET})(["']?[ \t]*(?::=|=>|[:=])[ \t]*){value}"#),
            secret: assigned,
        },
        Shape { kind: Kind::Secret, source: format!(r#"(--[a-z-]*{SECRET})( +|", ?){value}"#), secret: assigned },
        Shape {
            kind: Kind::Secret,
            source: r#"curl [^\n|]*?(?:-u|--user) ["']?[^\s:]+:([^\s"'$\\]+)"#.into(),
            secret: last_group,
        },
        Shape { kind: Kind::Account, source: account, secret: last_group },
    ]
}

/// What a JSON string is, going by its key or by the flag before it.
pub fn kind_at(place: &Place, value: &[u8]) -> Option<Kind> {
    let is_accounts = matches!(place.parent, b"account" | b"oauthAccount") && !place.in_array;
    let name = if place.previous.starts_with(b"--") { place.previous } else { place.key };
    if value.trim_ascii().is_empty() || (!is_accounts && is_known(name)) {
        return None;
    }
    let ([secret, account, holder], (name, _)) = (&*NAMES, unescaped(name));
    let is_detail = || {
        let is_about_plan = matches!(&*name, b"tokenSource" | b"apiKeySource" | b"apiProvider" | b"subscriptionType");
        if place.is_data { holder.is_match(&name) } else { !is_about_plan }
    };
    if account.is_match(&name) || (is_accounts && is_detail()) {
        return Some(Kind::Account);
    }
    (secret.is_match(&name) && !name.contains(&b'=') && is_plausible(&name, value)).then_some(Kind::Secret)
}

fn holds(text: &[u8], words: &str) -> bool {
    let text = text.to_ascii_lowercase();
    words.split(' ').any(|word| memchr::memmem::find(&text, word.as_bytes()).is_some())
}

/// Whether the value only says where the secret is, or where it would go.
pub fn is_stand_in(value: &[u8]) -> bool {
    const WORDS: &str = "true false null none nil undefined string number boolean required optional include omit \
        same-origin password pass secret token bearer basic redacted";
    let is_variable = value.contains(&b'_') && value.iter().all(|byte| byte.is_ascii_uppercase() || *byte == b'_');
    let is_reference = match value {
        [b'$', name @ ..] => {
            name.iter().all(|byte| byte.is_ascii_alphabetic() || *byte == b'_') || b"{(".contains(&name[0])
        }
        [b'%', .., b'%'] | [b'<' | b'{' | b'=', ..] | [b'-', b'-', ..] | [b'.' | b'~', b'/', ..] => true,
        _ => holds(value, "process.env os.environ your_ your- ... … ***") || value.starts_with(b"/run/"),
    };
    is_variable || is_reference || WORDS.split_whitespace().any(|word| word.as_bytes().eq_ignore_ascii_case(value))
}

fn is_plausible(name: &[u8], value: &[u8]) -> bool {
    let fits = if holds(name, "pass pwd") { value.len() >= 4 } else { value.len() >= 6 && !value.contains(&b' ') };
    fits && !is_stand_in(value) && !holds(name, "progress page next public publishable cache_ sort_ primary_ foreign_")
}

/// Source code is full of `token = next_token` and `password: string`, so a bare value needs more than its name.
fn assigned(text: &[u8], groups: &Captures) -> Option<Range<usize>> {
    let name = run_before(text, groups.get(1)?.end(), |byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    let (link, range) = (groups.get(2)?.as_bytes(), last_group(text, groups)?);
    let (value, next) = (&text[range.clone()], text.get(range.end));
    let is_quoted = matches!(text[range.start - 1], b'"' | b'\'');
    let is_setting = link == b"=" && (name.starts_with(b"--") || !name.iter().any(u8::is_ascii_lowercase));
    let is_code = matches!(next, Some(b'(' | b'[' | b'<')) || holds(value, "self. this. ::");
    let is_random = value.iter().any(u8::is_ascii_digit) && value.iter().any(u8::is_ascii_alphabetic);
    let is_password_line = holds(name, "passw")
        && matches!(link, b"=" | b": ")
        && matches!(next, None | Some(b'\r' | b'\n' | b'&'))
        && !holds(value, "pass . _");
    let is_long_word = value.len() >= 20 && value.iter().all(u8::is_ascii_alphanumeric) && !holds(value, "token key");
    let is_secret = is_quoted || (!is_code && (is_setting || is_random || is_password_line || is_long_word));
    (is_secret && is_plausible(name, value)).then_some(range)
}
