//! Passwords that their position gives away: in a URL, a header or a well-known command.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use super::placeholders::Kind;
use super::plausible::{is_login, is_stand_in};
use super::shapes::{Shape, last_group};
use super::vocabulary::pattern;

const URL: &str =
    r#"([A-Za-z]*)://([^\s/:"'\[]*):((?:[^\s"'\\]|'[A-Za-z0-9]|\\[^\snrt"])+@[A-Za-z0-9\[$][A-Za-z0-9.:_-]*)"#;

pub fn shapes() -> Vec<Shape> {
    let argument = r#"(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"'`\\-][^\s"'`\\]*))"#;
    // Each looks to the end of its line. Joined with another pattern, it would do so again after each match of that.
    let far_reaching = [
        format!(r#"curl (?:[^\n|]|\\\n)*?(?:-[uU] ?|--(?:proxy-)?user[ =])[^\s:"']+:{argument}"#),
        r#"curl (?:[^\n|]|\\\n)*?(?:-[uU] ?|--user[ =])(?:"[^\s:"]+:([^"\n]+)"|'[^\s:']+:([^'\n]+)')"#.into(),
        format!(r"(?:mysql[a-z]*|mariadb)(?: [^\n|]*?)? -p{argument}"),
        format!(r"(?:(?:docker|podman|registry|az|oc|cf) login|mongo[a-z]*)(?: [^\n|]*?)? -p +{argument}"),
        format!(r"redis-cli(?: [^\n|]*?)? -a +{argument}"),
        format!(r"(?:sqlcmd|bcp)(?: [^\n|]*?)? -P *{argument}"),
    ];
    let in_code =
        r#"(?i-u:identified (?:with \w+ )?by +|(?:auth ?= ?|BasicAuth|Credential|\.login)\(["'][^"'\n]+["'], *)"#;
    let others = [
        &format!(r"(?:sshpass +-p ?|-pass(?:in|out)? +pass:|ConvertTo-SecureString +(?:-String +)?){argument}"),
        &format!(r#"{in_code}(?:"([^"\n]+)"|'([^'\n]+)')"#),
        r#"echo +(?:-n +)?["']?([^\s"']+)["']? *\|[^\n|]*--password-stdin"#,
        r#"jdbc:oracle:[a-z]+:[A-Za-z0-9_]+/([^\s"'@]+)@"#,
        r#"[A-Za-z0-9_]:([^\s"':]+)@(?:tcp|unix)\("#,
    ];
    let shape = |source, secret| Shape { kind: Kind::Secret, source, secret };
    let header = r"(?i-u)\b(bearer|basic) +([a-z0-9._~+/-]{8,}=*)";
    let commands = far_reaching.into_iter().chain([others.join("|")]).map(|source| shape(source, in_command));
    commands.chain([shape(URL.into(), in_url), shape(header.into(), after_scheme)]).collect()
}

fn in_command(text: &[u8], groups: &Captures) -> Option<Range<usize>> {
    last_group(text, groups).filter(|password| !is_stand_in(&text[password.clone()]))
}

/// Whether the text is a URL that has a password before its last `@`.
pub fn ends_in_host(text: &[u8]) -> bool {
    static LOGIN: LazyLock<Regex> = LazyLock::new(|| pattern(URL));
    let password = LOGIN.captures(text).and_then(|groups| in_url(text, &groups));
    password.is_some_and(|password| Some(password.end) == memchr::memrchr(b'@', text))
}

/// People paste passwords into URLs unescaped, so one may hold `/` and `@`.
fn in_url(_: &[u8], groups: &Captures) -> Option<Range<usize>> {
    let (scheme, user, rest) = (groups.get(1)?.as_bytes(), groups.get(2)?.as_bytes(), groups.get(3)?);
    let own = &rest.as_bytes()[..memchr::memmem::find(rest.as_bytes(), b"://").unwrap_or(rest.len())];
    let is_before_host = |at: &usize| {
        let after = &own[at + 1..];
        let host = after.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b".:_-".contains(byte)).count();
        let is_qualified = after[..host].iter().any(|byte| b".:".contains(byte)) || after.starts_with(b"localhost");
        is_qualified && after.get(host).is_none_or(|byte| b"/?,".contains(byte))
    };
    let end = memchr::memchr_iter(b'@', own).find(is_before_host).or_else(|| memchr::memrchr(b'@', own))?;
    let password = &own[..end];
    // In `https://example.com:8080/a@b` and `ssh://git@host:team/app@v1`, a host comes before the colon.
    let digits = password.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let is_port = (1..=5).contains(&digits) && password.get(digits).is_some_and(|byte| b"/?#,)".contains(byte));
    let may_be_host = scheme.starts_with(b"http") || user.contains(&b'.') || user == b"localhost";
    let is_path = password.contains(&b'/')
        && (user.starts_with(b"git@") || user == b"localhost" || user.len() == 1 && scheme == b"file");
    (!(is_port && may_be_host || is_path || is_stand_in(password))).then(|| rest.start()..rest.start() + end)
}

/// `bearer` and `basic` are everyday words, so the value must show that it is a secret.
fn after_scheme(_: &[u8], groups: &Captures) -> Option<Range<usize>> {
    let (scheme, value) = (groups.get(1)?.as_bytes(), groups.get(2)?);
    let is_secret = match scheme.eq_ignore_ascii_case(b"bearer") {
        true => value.len() >= 24 || value.as_bytes().iter().any(u8::is_ascii_digit),
        false => is_login(value.as_bytes()),
    };
    let length = value.as_bytes().iter().rposition(|byte| *byte != b'.')? + 1;
    (is_secret && !is_stand_in(value.as_bytes())).then(|| value.start()..value.start() + length)
}
