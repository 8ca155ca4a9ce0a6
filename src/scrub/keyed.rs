//! Secrets and account details that the key of a JSON value gives away.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::escapes::unescaped;
use super::names::{self, Hint};
use super::placeholders::Kind;
use super::plausible::{self, Syntax};
use super::shapes::{Shape, last_group};
use super::strings::Location;
use super::values;
use super::vocabulary::{is_known, pattern};

const ACCOUNT: &str = "(?i-u:(?:organi[sz]ation|org|account)_?(?:uuid|name)|organi[sz]ation_?id)";

/// The keys of an `account` object that say who it is.
const HOLDER: &str = "(?:organization|name|displayName|fullName|uuid|id)";

/// For JSON that stands in a text.
pub fn account_shape() -> Shape {
    let key = format!(r#"{ACCOUNT}|(?:account|oauthAccount)"[ \t]*:[ \t]*\{{[^{{}}]*?"(?:organization|displayName)"#);
    Shape { kind: Kind::Account, source: format!(r#""(?:{key})"[ \t]*:[ \t]*"([^"\n]+)""#), secret: last_group }
}

/// The parts of a string that are private, going by where it stands.
pub fn find(location: &Location, value: &[u8]) -> Vec<(Kind, Range<usize>)> {
    if value.trim_ascii().is_empty() {
        return Vec::new();
    }
    if is_account_detail(location) {
        return vec![(Kind::Account, 0..value.len())];
    }
    let secrets = hint(location).map(|(hint, syntax)| values::secrets_in(value, 0..value.len(), hint, syntax));
    secrets.into_iter().flatten().map(|range| (Kind::Secret, range)).collect()
}

/// A password of digits alone may be written as a number. Other numbers beside telling names are counts.
pub fn is_password(location: &Location, number: &[u8]) -> bool {
    hint(location) == Some((Hint::Password, Syntax::Literal))
        && location.key.len() > "pass".len()
        && plausible::is_secret(Hint::Password, Syntax::Literal, number)
}

fn hint(location: &Location) -> Option<(Hint, Syntax)> {
    let of = |name: &[u8]| {
        let hint = (!is_known(name) && !name.contains(&b'=')).then(|| names::hint(&unescaped(name).0));
        hint.flatten().filter(|hint| *hint != Hint::Parameter)
    };
    let literal = |name| of(name).map(|hint| (hint, Syntax::Literal));
    match location.key {
        _ if location.previous.starts_with(b"--") => literal(location.previous),
        b"value" | b"Value" | b"ParameterValue" => literal(location.label).or_else(|| literal(location.parent)),
        _ if matches!(location.parent, b"cookies" | b"secrets") && location.is_data => {
            literal(location.key).or(Some((Hint::Weak, Syntax::Literal)))
        }
        // Headers may come as `["name", "value"]`.
        key => literal(key).or_else(|| Some((of(location.previous).filter(|_| location.is_data)?, Syntax::Prose))),
    }
}

fn is_account_detail(location: &Location) -> bool {
    static KEYS: LazyLock<[Regex; 2]> = LazyLock::new(|| [ACCOUNT, HOLDER].map(|key| pattern(&format!("^{key}$"))));
    let ([account, holder], key) = (&*KEYS, location.key);
    let is_about_plan = matches!(key, b"tokenSource" | b"apiKeySource" | b"apiProvider" | b"subscriptionType");
    let is_in_account = matches!(location.parent, b"account" | b"oauthAccount") && !location.in_array;
    (is_in_account && if location.is_data { holder.is_match(key) } else { !is_about_plan })
        || (!is_known(key) && account.is_match(&unescaped(key).0))
}
