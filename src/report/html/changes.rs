//! Drift as markup: all of it in one place, and each change again above the two recordings that show it.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{BufRead, BufReader};

use maud::{Markup, html};

use super::concerns::Concern;
use super::notes::{diff, title, trouble};
use super::{ListedCapture, Standing};
use crate::capture::Capture;
use crate::check::config::FILE_NAME;
use crate::releases::drift::{Aspect, Change, Drift, MarkedLine, Mention};
use crate::report::drift::{acceptances, by_kind, compared, headline, label};
use crate::scrub::{self, Scrubber};
use crate::text::{self, one_line};

/// How many of a change's captures are named before the rest fold away.
const NAMED: usize = 6;

/// In a group of more changes than this, the diffs are folded.
const FEW: usize = 3;

/// How much of a line of the client's source is shown.
const CODE_CHARACTERS: usize = 160;

/// The number in the list of each capture that is on the page, by its name.
pub type Ids<'a> = BTreeMap<&'a str, usize>;

pub struct Changes<'a> {
    drift: &'a Drift,
    /// The lines of the client's source that the changes name, by file and number.
    code: HashMap<(&'a str, u64), String>,
}

impl<'a> Changes<'a> {
    pub fn new(drift: &'a Drift) -> Self {
        let mut wanted = BTreeMap::<&str, Vec<u64>>::new();
        for Mention { file, line } in drift.changes.iter().flat_map(|change| &change.named_at) {
            wanted.entry(file).or_default().push(*line);
        }
        let (mut code, mut scrubber) = (HashMap::new(), Scrubber::new(&drift.scrubbing));
        for (file, numbers) in wanted {
            // Without the file, the page still has its name and the line's number.
            let Ok(source) = File::open(file) else { continue };
            let lines = (1..).zip(BufReader::new(text::decoded(source)).split(b'\n').map_while(Result::ok));
            for (number, line) in lines.filter(|(number, _)| numbers.contains(number)) {
                let line = scrubber.text(String::from_utf8_lossy(&line).trim());
                code.insert((file, number), scrub::quoted(&line, CODE_CHARACTERS));
            }
        }
        Self { drift, code }
    }

    fn is_minor(&self, change: &Change) -> bool {
        Concern::of(change).is_minor() && !self.drift.fails(change)
    }

    /// The captures in which a change can be opened. The one with its example is first, and enough for a minor change.
    fn linked_captures(&self, change: &'a Change) -> Vec<&'a str> {
        let named = self.drift.sides.iter().flatten();
        let holds_example = |(name, capture): (&'a String, &Capture)| {
            let example = change.example.as_ref()?;
            capture.files().iter().any(|file| file.display().to_string() == example.file).then_some(name)
        };
        let first = named.filter_map(holds_example).next();
        let others = change.captures.iter().filter(|name| Some(*name) != first && change.aspect != Aspect::Unpaired);
        let count = if self.is_minor(change) { 1 } else { usize::MAX };
        first.into_iter().chain(others).take(count).map(String::as_str).collect()
    }

    /// Within a capture the gravest come first, and of those the ones that the fewest other captures share.
    pub fn by_capture(&self) -> BTreeMap<&'a str, Vec<&'a Change>> {
        let mut changes: Vec<_> = self.drift.changes.iter().collect();
        changes.sort_by_key(|it| (self.is_minor(it), !self.drift.fails(it), it.captures.len(), Concern::of(it)));
        let mut captures = BTreeMap::<_, Vec<_>>::new();
        for change in changes {
            self.linked_captures(change).into_iter().for_each(|name| captures.entry(name).or_default().push(change));
        }
        captures
    }

    pub fn standing(&self, change: &Change) -> Standing {
        match self.drift.fails(change) {
            true => Standing::Failed,
            false if self.is_minor(change) => Standing::Passed,
            false => Standing::Warned,
        }
    }

    /// What gives its colour.
    fn level(&self, change: &Change) -> &'static str {
        match self.standing(change) {
            Standing::Failed => "error",
            Standing::Warned => "warning",
            _ => "expected",
        }
    }

    fn title(&self, change: &Change) -> Markup {
        let word = if change.accepted.is_some() { "accepted" } else { label(change) };
        let name = html! { a data-entry="drift" data-target=(anchor(change)) { (anchor(change)) } };
        title(self.level(change), word, name, &headline(change))
    }

    /// The changes above one capture's recordings.
    pub fn beside(&self, listed: &ListedCapture) -> Markup {
        let changes = &listed.changes;
        let article = |change: &Change| {
            let level = self.level(change);
            html! {
                article.finding.change.(level) data-level=(level) data-rule=(label(change)) data-anchor=(anchor(change)) {
                    (self.title(change))
                    (self.jump(change, listed))
                    (self.mentions(change))
                    (difference(change, changes.len() <= FEW))
                }
            }
        };
        let (minor, grave): (Vec<&Change>, Vec<_>) = changes.iter().partition(|change| self.is_minor(change));
        html! {
            @for change in grave { (article(change)) }
            @if !minor.is_empty() {
                details.addition {
                    summary { (text::counted(minor.len(), "change")) " of little concern" }
                    @for change in minor { (article(change)) }
                }
            }
        }
    }

    /// The button that opens a change's lines. The old recording's files are numbered after the new one's.
    fn jump(&self, change: &Change, listed: &ListedCapture) -> Markup {
        let Some(site) = listed.name.and_then(|name| change.sites.get(name)) else { return html! {} };
        let (old, new) = (site.old.as_ref().filter(|_| listed.old.is_some()), site.new.as_ref());
        let Some(first) = new.or(old) else { return html! {} };
        let old_file = |line: &MarkedLine| listed.capture.files().len() + line.at.file;
        let mark = |line: &MarkedLine| one_line(&line.mark).into_owned();
        let second = old.filter(|_| new.is_some());
        html! {
            p {
                button.jump.fault[!self.is_minor(change)] type="button"
                    data-file=(new.map_or(old_file(first), |line| line.at.file))
                    data-line=(first.at.line) data-find=(mark(first))
                    data-old-file=[second.map(old_file)] data-old-line=[second.map(|line| line.at.line)]
                    data-old-find=[second.map(mark)] {
                    @if let Some(old) = old { "old line " (old.at.line) @if new.is_some() { ", " } }
                    @if let Some(new) = new { @if listed.old.is_some() { "new " } "line " (new.at.line) }
                }
            }
        }
    }

    pub fn overview(&self, advice: &[String], ids: &Ids) -> (Standing, Markup) {
        let drift = self.drift;
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        drift.changes.iter().for_each(|change| groups.entry(Concern::of(change)).or_default().push(change));
        let standing = match drift.exit_status() {
            0 if groups.keys().all(|concern| *concern == Concern::Accepted) => Standing::Passed,
            0 => Standing::Warned,
            _ => Standing::Failed,
        };
        let markup = html! {
            div.heading { h2 { "Drift" } span { (compared(drift)) @if groups.is_empty() { ": no drift" } } }
            @if !groups.is_empty() {
                div.index role="navigation" aria-label="Groups of changes" {
                    @for (concern, changes) in &groups {
                        @let (anchor, heading) = concern.words();
                        a data-entry="drift" data-target=(anchor) {
                            span.pill.(self.level(changes[0])) { (changes.len()) } " " (heading)
                        }
                    }
                }
            }
            div.list {
                @for message in &drift.troubles { (trouble(message)) }
                @for (concern, changes) in &groups { (self.group(*concern, changes, ids)) }
                @if let Some(table) = acceptances(drift, false) {
                    h3 { "To accept a change, add its line under [accepted] in " (FILE_NAME) " and give the reason" }
                    pre { (table) }
                }
                @if !drift.has_verdicts && standing == Standing::Failed {
                    p.remark { "With --sources or a client, the changes are grouped by what they mean to your own client." }
                }
                @for remark in advice { p.remark { (one_line(remark)) } }
            }
        };
        (standing, markup)
    }

    /// Minor changes of fields are folded by their kind.
    fn group(&self, concern: Concern, changes: &[&'a Change], ids: &Ids) -> Markup {
        let is_folded = |change: &&Change| concern.is_minor() && changes.len() > FEW && !change.kinds.is_empty();
        let (folded, listed): (Vec<&Change>, Vec<_>) = changes.iter().copied().partition(is_folded);
        let kind_of = |change| by_kind(&[change]).into_keys().next();
        let (anchor, heading) = concern.words();
        html! {
            h3 data-anchor=(anchor) { (heading) }
            @for change in listed { (self.in_full(change, ids, changes.len() <= FEW)) }
            @for (kind, paths) in by_kind(&folded) {
                details.addition {
                    summary { code { (one_line(kind)) } (one_line(&paths.join(", "))) }
                    @for change in folded.iter().copied().filter(|change| kind_of(*change) == Some(kind)) {
                        (self.in_full(change, ids, true))
                    }
                }
            }
        }
    }

    fn in_full(&self, change: &'a Change, ids: &Ids, shows_diff: bool) -> Markup {
        let linked_captures = self.linked_captures(change);
        let others = change.captures.iter().map(String::as_str).filter(|it| !linked_captures.contains(it));
        let names: Vec<_> = linked_captures.iter().copied().chain(others).collect();
        let links = |names: &[&str]| {
            html! {
                @for name in names {
                    " "
                    @match ids.get(name).filter(|_| linked_captures.contains(name)) {
                        Some(id) => a data-entry=(id) data-target=(anchor(change)) { (one_line(name)) },
                        None => span { (one_line(name)) },
                    }
                }
            }
        };
        let (first, rest) = names.split_at(names.len().min(NAMED));
        html! {
            article.change.(self.level(change)) data-anchor=(anchor(change)) {
                (self.title(change))
                @if let Some(reason) = &change.accepted { p { (one_line(reason)) } }
                @if change.is_declared { p { "It is in the SDK's types, and no capture shows it." } }
                (self.mentions(change))
                @if let Some(example) = &change.example {
                    p { (one_line(&example.file)) ":" (example.line) " " code.example { (one_line(&example.text)) } }
                }
                (difference(change, shows_diff))
                @if !first.is_empty() { p.names { @if linked_captures.is_empty() { "In" } @else { "Compare in" } (links(first)) } }
                @if !rest.is_empty() { details { summary { "and " (rest.len()) " more" } p.names { (links(rest)) } } }
            }
        }
    }

    fn mentions(&self, change: &Change) -> Markup {
        html! {
            @for Mention { file, line } in &change.named_at {
                p.mention {
                    "Named at " (one_line(file)) ":" (line)
                    @if let Some(code) = self.code.get(&(file.as_str(), *line)) { " " code.example { (one_line(code)) } }
                }
            }
        }
    }
}

fn anchor(change: &Change) -> String {
    one_line(&change.name.to_string()).into_owned()
}

fn difference(change: &Change, is_open: bool) -> Markup {
    html! {
        @if let Some(unified) = &change.diff {
            details open[is_open] {
                summary { "The difference" @if let [first, _, ..] = &change.captures[..] { " in " (one_line(first)) } }
                (diff(unified))
            }
        }
    }
}
