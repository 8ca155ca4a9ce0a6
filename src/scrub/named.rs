//! Secrets that only their name gives away, in the syntaxes of code, settings, shells and markup.

use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::Regex;

use super::names::{self, Hint};
use super::plausible::{self, Syntax};
use super::shapes::run_before;
use super::values;
use super::vocabulary::{is_among, pattern};
use crate::protocol::is_uuid;

/// A name is judged by this many bytes after it, so that a long line of names takes linear time.
const LOOKAHEAD: usize = 400;

/// What may close a name: quotes, Markdown's emphasis, a subscript, TypeScript's `?`.
const CLOSE: &str = r#"(?:["'`*]|”|’){0,3}\]?[?!]?"#;

/// What the Read tool, a diff or `grep -n` puts before a line.
const MARGIN: &str = r"(?:[ \t]*[0-9]+[→\t]|[!-~]*[:-][0-9]+[:-]|[0-9]+[:-]|[!-9;-~]+:|[+>#-])?[ \t]*";

/// A pattern, written as for `format!`, that is compiled when it is first needed.
macro_rules! regex {
    ($($source:tt)*) => {{
        static REGEX: OnceLock<Regex> = OnceLock::new();
        REGEX.get_or_init(|| pattern(&format!($($source)*)))
    }};
}

type Secrets = Vec<Range<usize>>;

pub fn find(text: &[u8], mut found: impl FnMut(Range<usize>)) {
    let mut from = 0;
    while let Some(name) = names::next(text, from) {
        from = name.end;
        // Prose writes `API key` as two words.
        let is_key = text[name.clone()].eq_ignore_ascii_case(b"key") && text[..name.start].ends_with(b" ");
        let phrase =
            is_key.then(|| name.start - 1 - run_before(text, name.start - 1, |b| b.is_ascii_alphabetic()).len());
        let phrase = phrase.filter(|start| names::hint(&text[*start..name.end]) == Some(Hint::Secret));
        let name = phrase.unwrap_or(name.start)..name.end;
        let Some(hint) = names::hint(&text[name.clone()]) else { continue };
        let before = run_before(text, name.start, |byte| byte != b'\n');
        let within = |end: usize| Name { text: &text[..end], before, range: name.clone(), hint }.secrets();
        let mut end = text.len().min(name.end + LOOKAHEAD);
        let mut secrets = within(end);
        while end < text.len() && secrets.iter().any(|secret| secret.end > end - LOOKAHEAD / 4) {
            end = text.len().min(end + (end - name.end));
            secrets.extend(within(end));
        }
        from = secrets.iter().map(|secret| secret.end).fold(from, usize::max);
        secrets.into_iter().for_each(&mut found);
    }
}

/// A telling name in a text. Each of the methods that `secrets` lists reads what follows it in one syntax.
struct Name<'t> {
    text: &'t [u8],
    /// Its line, up to the name.
    before: &'t [u8],
    range: Range<usize>,
    hint: Hint,
}

impl Name<'_> {
    fn secrets(&self) -> Secrets {
        let syntaxes: &[fn(&Self) -> Option<Secrets>] = match self.hint {
            Hint::Parameter => &[Self::parameter],
            _ => {
                &[Self::assigned, Self::declared, Self::element, Self::paired, Self::in_code, Self::cell, Self::spaced]
            }
        };
        syntaxes.iter().filter_map(|syntax| syntax(self)).flatten().collect()
    }

    fn name(&self) -> &[u8] {
        &self.text[self.range.clone()]
    }

    fn is_variable(&self) -> bool {
        !self.name().iter().any(u8::is_ascii_lowercase)
    }

    fn is_flag(&self) -> bool {
        matches!(self.name(), [b'-', b'-', ..] | [b'-', b'A'..=b'Z' | b'a'..=b'z', ..]) && !self.before.is_empty()
            || self.name().starts_with(b"--")
    }

    /// Whether it stands in a query or a connection string.
    fn is_in_list(&self) -> bool {
        matches!(self.before, [.., b'?' | b'&' | b';']) || regex!(r"=[^;=]*; $").is_match(self.before)
    }

    fn starts_line(&self) -> bool {
        regex!(r#"(?:^|\\n){MARGIN}(?:[*-] )?["'*`]*$"#).is_match(self.before)
    }

    /// Where the value starts, if `link` follows the name.
    fn after(&self, link: &Regex) -> Option<usize> {
        link.find(&self.text[self.range.end..]).map(|link| self.range.end + link.end())
    }

    fn judged(&self, value: Range<usize>, syntax: Syntax) -> Secrets {
        values::secrets_in(self.text, value, self.hint, syntax)
    }

    fn quoted(&self, at: usize, syntax: Syntax) -> Option<Secrets> {
        let value = values::quoted(self.text, at)?;
        // In `print("Password: " + password + "!")` the first quote after the name ends a string.
        let line = run_before(self.text, value.start, |byte| byte != b'\n');
        let is_closing = memchr::memchr_iter(*line.last()?, line).count().is_multiple_of(2) && !line.ends_with(b"**");
        let is_between = is_closing && self.text.get(value.start).is_some_and(|byte| b" ),;+.]}\\".contains(byte));
        Some(if is_between { Vec::new() } else { self.judged(value, syntax) })
    }

    /// `syntax` is for a value with no quotes. `Line` holds only if the value ends its line.
    fn value(&self, at: usize, syntax: Syntax) -> Option<Secrets> {
        let in_quotes = if syntax == Syntax::Prose { syntax } else { Syntax::Literal };
        self.quoted(at, in_quotes).or_else(|| Some(self.bare(at, syntax)))
    }

    fn bare(&self, at: usize, mut syntax: Syntax) -> Secrets {
        let is_next_name = |next: &[u8]| {
            let is_word = next.len() >= 3 && !next.iter().any(u8::is_ascii_digit);
            self.is_in_list() || (is_word && !(self.is_variable() && next.iter().any(u8::is_ascii_lowercase)))
        };
        let mut value = values::bare(self.text, at, is_next_name);
        let line = &self.text[at..values::line_end(self.text, at)];
        let rest = line.get(value.len()..).unwrap_or_default();
        if self.hint == Hint::Cookie && self.text[value.clone()].contains(&b'=') {
            return self.judged(at..at + line.len(), syntax);
        }
        let has_scheme = is_among(&self.text[value.clone()], "bearer basic token")
            || (self.hint == Hint::Authorization && !plausible::is_random(&self.text[value.clone()]));
        if has_scheme && matches!(rest, [b' ', b'!'..=b'~', ..]) {
            return self.judged(at..values::bare(self.text, value.end + 1, |_| false).end, Syntax::Expression);
        }
        if syntax == Syntax::Line && !regex!(r#"^(?:[ \t]*$|[ \t]+#|["'`]|[&;][A-Za-z]| [a-z_]+=)"#).is_match(rest) {
            // A passphrase in YAML needs no quotes.
            let more = regex!(r"^(?: [A-Za-z0-9!@$%&*_-]+)+").find(rest).filter(|more| more.len() == rest.len());
            match more.filter(|_| self.hint == Hint::Password && self.starts_line()) {
                Some(more) if !plausible::is_stand_in(&self.text[value.clone()]) => {
                    let phrase = self.judged(at..value.end + more.len(), syntax);
                    if !phrase.is_empty() {
                        return phrase;
                    }
                }
                _ => {}
            }
            syntax = Syntax::Expression;
        }
        if self.before.ends_with(b";")
            && let Some(whole) = regex!(r#"^(?:\{{(?:[^}}]|\}}\}})+\}}|[^;="']+;)"#).find(line)
        {
            // A connection string's value may hold spaces, and in braces `;` too.
            value.end = value.end.max(at + whole.len() - usize::from(whole.as_bytes().ends_with(b";")));
        }
        let text = &self.text[value.clone()];
        let is_code = text.eq_ignore_ascii_case(self.name()) || plausible::is_code(text, line, syntax);
        if is_code { Vec::new() } else { self.judged(value, syntax) }
    }

    /// `NAME=…`, `"name": …`, `name := …`, `**Name:** …`, `${NAME:-…}`
    fn assigned(&self) -> Option<Secrets> {
        let note = r"(?: \([A-Za-z ]{1,20}\)| for [!-9;-~]{1,40})?";
        let operator = r"(?:=>|<-|(?:\?\??|\|\||::?|\+)?=|:|：)";
        let at = self.after(regex!(r"^{CLOSE}{note}[ \t]*{operator}(?:(?:\*\*|__) )?[ \t]*"))?;
        let link = &self.text[self.range.end..at];
        let is_test_result = self.name() == b"PASS" && link.starts_with(b":");
        let is_ternary = link.starts_with(b" :") && self.before.contains(&b'?');
        match &self.text[at..] {
            _ if is_test_result || is_ternary => None,
            [b'-', ..] if self.before.ends_with(b"${") => Some(self.bare(at + 1, Syntax::Literal)),
            [b':', ..] | [b'=', b' ' | b'=', ..] => None,
            [b'|' | b'>', ..] if values::block(self.text, at).is_some() => {
                let lines = values::block(self.text, at)?;
                let first = lines.start..values::line_end(self.text, lines.start);
                (!self.judged(first, Syntax::Literal).is_empty()).then(|| vec![lines])
            }
            [b'\r' | b'\n', ..] if link != b"=" => {
                let next = regex!(r#"^\r?\n(?: *[0-9]+[→\t])?[ \t]+(["'][^\n:]*["'][,;]?)(?:\r?\n|$)"#);
                self.quoted(at + next.captures(&self.text[at..])?.get(1)?.start(), Syntax::Literal)
            }
            _ if link == b"=" && (self.is_variable() || self.is_flag() || self.is_in_list()) => {
                self.value(at, Syntax::Literal)
            }
            _ if link == b"=" || self.starts_line() || link.starts_with(b":*") => self.value(at, Syntax::Line),
            // `auth:12:` in the output of grep, and `secret:prod-1` in a cloud's address of one.
            _ if link == b":" => self.quoted(at, Syntax::Literal).or_else(|| Some(self.bare(at, Syntax::Prose))),
            _ => self.value(at, Syntax::Expression),
        }
    }

    /// `name: str = "…"`, `name string = "…"`, `name[] = "…"`, `Name { get; set; } = "…"`
    fn declared(&self) -> Option<Secrets> {
        let part = r"(?:[A-Za-z0-9_&'.?*:]|\[[^\n=]*\]|<[^\n=]*>)";
        let annotation = format!(r"[ \t]*:[ \t]*(?:{part}+|(?:{part}|[ |])+ )");
        let keyword = r"[ \t]+(?i-u:(?:as )?(?:string|text|\[\]byte|n?(?:var)?char2?(?:\(\w+\))?))";
        let others = r"\[[A-Za-z0-9_]*\]|[ \t]*\{ *get;[a-z; ]*\}|\}";
        self.quoted(self.after(regex!(r"^{CLOSE}(?:{annotation}|{keyword}|{others})[ \t]*:?=\s*"))?, Syntax::Literal)
    }

    /// `<name>…</name>`, `<entry key="name">…</entry>`
    fn element(&self) -> Option<Secrets> {
        regex!(r#"<(?:[A-Za-z0-9]+:)?$|<[^<>]*(?i-u:name|key|id)=["']$"#).find(self.before)?;
        let content = regex!(r"^[^<>]*>\s*(?:<!\[CDATA\[(.*?)(?:\]\]>|$)|([^<\s](?:[^<\n]*[^<\s])?)\s*(?:</|$))");
        let value = content.captures(&self.text[self.range.end..])?.iter().flatten().last()?.range();
        let value = self.range.end + value.start..self.range.end + value.end;
        // Only a long value may lose its closing tag to the end of what is looked at.
        (value.end < self.text.len() || value.len() > LOOKAHEAD / 2).then(|| self.judged(value, Syntax::Literal))
    }

    /// `name: NAME` with `value: …`, in YAML, JSON, XML or flags.
    fn paired(&self) -> Option<Secrets> {
        let label = regex!(r#"(?i-u)(?:name|key|type|id|variable|secret set)["']?(?:\s*(?:=>|[:=>])\s*| +)["']?$"#);
        let label = label.find(self.before)?;
        let value = r#"(?i-u:(?:value|default)["']?[ \t]*(?:=>|[:=])[ \t]*|<(?:value|string)>|-(?:value|body|secret-string)[ =])"#;
        let after = regex!("{value}").find(&self.text[self.range.end..]).filter(|value| {
            let gap = &self.text[self.range.end..][..value.start()];
            gap.len() < 100 && !regex!(r#"(?i-u)\}}|/>|\n\s*(?:\n|- )|[^/](?:name|key)["']?\s*[:=>]"#).is_match(gap)
        });
        if let Some(value) = after {
            let is_code = value.as_bytes().ends_with(b"= ") || self.before.ends_with(b"\"");
            return self.value(self.range.end + value.end(), if is_code { Syntax::Line } else { Syntax::Literal });
        }
        // The value may come first.
        let end = self.range.start - label.len();
        let start = end.saturating_sub(LOOKAHEAD);
        let earlier = regex!(r#"({value})(?:"[^"\n]*"|'[^'\n]*'|[!-~]+),?\s+["']?$|({value})"[^"\n]*","$"#);
        let value = earlier.captures(&self.text[start..end])?.iter().flatten().last()?;
        self.value(start + value.end(), Syntax::Line)
    }

    /// `setenv("NAME", "…")`, `setName("…")`, `name == "…"`, `env.NAME || "…"`
    fn in_code(&self) -> Option<Secrets> {
        if let Some(at) = self.after(regex!(r#"^["'][ \t]*,\s*"#)) {
            let is_pair =
                regex!(r#"(?:(?i-u:set|put|add|def|env|header|append)[A-Za-z_]*\(\s*)["']$"#).is_match(self.before);
            return self.quoted(at, if is_pair || self.is_flag() { Syntax::Literal } else { Syntax::Prose });
        }
        if let Some(at) = self.after(regex!(r"^\(\s*")) {
            let is_setter = regex!(r"(?i-u)(?:^|\.)(?:set|with|password$)").is_match(self.name());
            return self.quoted(at, if is_setter { Syntax::Literal } else { Syntax::Prose });
        }
        let at = self.after(regex!(r"^{CLOSE}\)? *(?:[=!]==?|\|\||\?[?:]|or |->|to ) *"))?;
        self.quoted(at, if self.is_variable() { Syntax::Line } else { Syntax::Expression })
    }

    /// `| name | … |`
    fn cell(&self) -> Option<Secrets> {
        regex!(r"[|│][^|│]*$").find(self.before)?;
        let at = self.after(regex!(r"^{CLOSE} *[|│] *"))?;
        regex!(r"^[!-~]+? *[|│]").find(&self.text[at..])?;
        self.quoted(at, Syntax::Expression).or_else(|| {
            let end = at + regex!(r" *[|│]").find(&self.text[at..])?.start();
            Some(Name { text: &self.text[..end], range: self.range.clone(), ..*self }.bare(at, Syntax::Expression))
        })
    }

    /// `--name …`, `ENV NAME …`, `set -x NAME …`, `the name is …`
    fn spaced(&self) -> Option<Secrets> {
        if let Some(at) = self.after(regex!(r"^{CLOSE} (?:is|was|is now|is set to|[-–—→]):? +")) {
            return self.quoted(at, Syntax::Line).or_else(|| Some(self.bare(at, Syntax::Expression)));
        }
        let at = self.after(regex!(r#"^["']?[ \t]+"#))?;
        if regex!(r#"^(?:[=:|<>-]|[A-Za-z:-]+=["'{{])"#).is_match(&self.text[at..]) {
            return None;
        }
        let command = r"(?:^|[^A-Za-z])(?:ENV|ARG|SetEnv|setenv|setx|define|set(?: +-+[A-Za-z]+)+)";
        let is_set = regex!(r#"{command}(?: +/[A-Za-z])? +["']?$|(?:config|configure) (?:set |--[a-z]+ )+[!-~]*$"#)
            .is_match(self.before);
        let is_netrc =
            self.name() == b"password" && regex!(r"(?:machine|default) .*login [!-~]+ +$").is_match(self.before);
        let is_sql = self.is_variable() && self.text[at..].starts_with(b"'");
        let ends_line = values::bare(self.text, at, |_| false).end == values::line_end(self.text, at);
        let is_setting = self.starts_line() || regex!(r#"(?:set|export|config) +$"#).is_match(self.before);
        let syntax = match self.is_flag() {
            _ if is_set || is_netrc || is_sql => Syntax::Literal,
            // Help texts speak of `the --password option` and show `--token TOKEN`.
            true if regex!(r"^(?:[A-Z_]+|options?|flags?|argument|instead|with|when)(?-u:\b)")
                .is_match(&self.text[at..]) =>
            {
                Syntax::Expression
            }
            true if at == self.range.end + 1 && (self.hint == Hint::Password || ends_line) => Syntax::Literal,
            true => Syntax::Expression,
            false if is_setting && (ends_line || self.is_variable()) => Syntax::Expression,
            false => Syntax::Prose,
        };
        let in_quotes = if self.is_flag() || (is_setting && self.is_variable()) { Syntax::Literal } else { syntax };
        self.quoted(at, in_quotes).or_else(|| Some(self.bare(at, syntax)))
    }

    /// `?sig=…`, `JSESSIONID=…`. The CLI's own session ids are UUIDs, and stay.
    fn parameter(&self) -> Option<Secrets> {
        let value = values::bare(self.text, self.after(regex!("^="))?, |_| true);
        let (text, is_common) = (&self.text[value.clone()], is_among(self.name(), "key code session"));
        let is_code =
            plausible::is_code(text, &self.text[value.start..], Syntax::Expression) || text.starts_with(b"\"");
        let is_own = is_uuid(text) && !is_among(self.name(), "key code");
        ((self.is_in_list() || !is_common) && !is_code && !is_own).then(|| self.judged(value, Syntax::Literal))
    }
}
