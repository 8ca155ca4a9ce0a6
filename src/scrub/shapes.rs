//! What secrets look like, and what only looks like one. No pattern here matches the byte 0xFF, which stands for
//! what is replaced already.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex, RegexSet};

use super::placeholders::Kind;
use super::vocabulary::pattern;
use super::{homes, keyed, logins, named, tokens};

pub struct Shape {
    pub kind: Kind,
    pub source: String,
    /// The part of a match that is the secret, if any is.
    pub secret: fn(&[u8], &Captures) -> Option<Range<usize>>,
}

pub const KEY_BEGINS: &str = "-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----";
pub const KEY_ENDS: &str = "-----END [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----";

fn shapes() -> Vec<Shape> {
    let shape = |kind, source, secret| Shape { kind, source, secret };
    let letters = r"A-Za-z0-9\x{c0}-\x{24f}";
    // A key that lost its end still has its lines, perhaps numbered as the Read tool numbers them.
    let key_lines = r"(?:[ \t\r\n]+(?:[0-9]+[→\t])?[A-Za-z0-9+/=]{16,})+(?:\r?\n[A-Za-z0-9+/=]+$)?";
    let mut shapes = vec![
        shape(
            Kind::PrivateKey,
            format!("{KEY_BEGINS}(?:(?:-?[^-]){{16}}(?:-?[^-])*{KEY_ENDS}|{key_lines})"),
            last_group,
        ),
        shape(Kind::Token, tokens::pattern(), last_group),
        shape(
            Kind::Email,
            format!(r"[{letters}_][{letters}._+-]*(?:@|%40)((?:[{letters}-]+\.)+([A-Za-z]{{2,}}))(?-u:\b)"),
            email,
        ),
        keyed::account_shape(),
    ];
    shapes.extend(logins::shapes());
    shapes.extend(homes::shapes());
    shapes
}

struct Compiled {
    any: RegexSet,
    each: Vec<(Shape, LazyRegex)>,
}

/// Most captures need few of the patterns, and compiling one takes longer than scrubbing a small file.
type LazyRegex = std::sync::OnceLock<Regex>;

static SHAPES: LazyLock<Compiled> = LazyLock::new(|| {
    let each: Vec<_> = shapes().into_iter().map(|shape| (shape, LazyRegex::new())).collect();
    let any = RegexSet::new(each.iter().map(|(shape, _)| &shape.source)).expect("the built-in patterns are valid");
    Compiled { any, each }
});

/// The shortest text that holds any shape: `a@b.cd`.
const SHORTEST: usize = 6;

pub fn find(text: &[u8], mut found: impl FnMut(Kind, Range<usize>)) {
    if text.len() < SHORTEST {
        return;
    }
    named::find(text, |range| found(Kind::Secret, range));
    if !SHAPES.any.is_match(text) {
        return;
    }
    for at in SHAPES.any.matches(text) {
        let (shape, regex) = &SHAPES.each[at];
        let matches = regex.get_or_init(|| pattern(&shape.source)).captures_iter(text);
        matches.filter_map(|groups| (shape.secret)(text, &groups)).for_each(|range| found(shape.kind, range));
    }
}

pub fn last_group(_: &[u8], groups: &Captures) -> Option<Range<usize>> {
    groups.iter().flatten().last().map(|group| group.range())
}

/// The run of such bytes that ends at `end`, as far as a path or an address may reach.
pub fn run_before(text: &[u8], end: usize, belongs: impl Fn(u8) -> bool) -> &[u8] {
    &text[end - text[..end].iter().rev().take(256).take_while(|byte| belongs(**byte)).count()..end]
}

fn email(text: &[u8], groups: &Captures) -> Option<Range<usize>> {
    const FILES: &str = "png jpg jpeg gif svg webp js mjs ts tsx jsx css json tgz gz zip txt patch service socket";
    let (whole, domain, ending) = (groups.get(0)?, groups.get(1)?.as_bytes(), groups.get(2)?.as_bytes());
    let is_file = FILES.split(' ').any(|extension| extension.as_bytes() == ending);
    let is_version = domain.split(|byte| *byte == b'.').take(2).all(|part| part.last().is_some_and(u8::is_ascii_digit));
    let is_nobody = [&b"git@"[..], b"noreply@", b"no-reply@"].iter().any(|name| whole.as_bytes().starts_with(name));
    let before = run_before(text, whole.start(), |byte| !b"/ \n\"@".contains(&byte));
    let word = whole.start() - run_before(text, whole.start(), |byte| byte > b' ').len()..whole.end();
    let is_password = (before.contains(&b':') && text[..whole.start() - before.len()].ends_with(b"://"))
        || logins::ends_in_host(&text[word]);
    // The text with its escapes undone has had its turn, and there `\n@cache.get` is no address.
    let is_in_escape = before.ends_with(b"\\") && matches!(whole.as_bytes(), [b'n' | b'r' | b't', b'@', ..]);
    (!(is_file || is_version || is_nobody || is_password || is_in_escape)).then(|| whole.range())
}
