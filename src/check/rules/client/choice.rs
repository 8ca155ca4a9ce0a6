//! Follows a setting that the client asks for and the CLI confirms, for the rules about the mode and the model.

use rustc_hash::FxHashMap;

use crate::capture::Remark;
use crate::check::rules::prelude::*;

#[derive(Clone, Default)]
pub struct Choice {
    /// What a view may show, with the CLI's last word first.
    allowed: Vec<String>,
    place: Place,
    /// The values that were asked for and have no answer, by request id.
    asked: FxHashMap<String, String>,
    /// What the CLI has refused since its last word.
    refused: Option<(String, Place)>,
}

impl Choice {
    pub fn confirm(&mut self, message: &Message, key: &str, entry: &Entry) {
        if let Some(value) = message.string(key) {
            (self.allowed, self.place, self.refused) = (vec![value.to_string()], Place::new(entry, value.span), None);
        }
    }

    /// A client may show this too, until the CLI's next word.
    pub fn allow(&mut self, value: &str) {
        if !self.allowed.is_empty() && self.allowed.iter().all(|known| known != value) {
            self.allowed.push(value.into());
        }
    }

    pub fn remark(&mut self, remark: &Remark) {
        if let Remark::Chosen(value) = remark {
            self.allow(value);
        }
    }

    /// Follows the client's requests of one subtype, which hold their value under `key`.
    #[inline]
    pub fn follow(&mut self, [subtype, key]: [&str; 2], side: Side, message: &Message, entry: &Entry) {
        match (&message.body, side) {
            (Body::Request(request), Side::Client) if *request.subtype == *subtype => {
                let value = request.fields.string_at(key).map_or("default".into(), |value| value.to_string());
                self.asked.insert(request.id.to_string(), value);
            }
            (Body::Response(response), Side::Cli) => match self.asked.remove(&*response.id) {
                Some(value) if response.succeeded => {
                    self.allow(&value);
                    self.refused = None;
                }
                Some(value) => self.refused = Some((value, Place::of(entry))),
                None => {}
            },
            _ => {}
        }
    }

    /// Whether the wire leaves it open that the setting is what is shown.
    pub fn may_be(&self, shown: &str, names: fn(&str, &str) -> bool) -> bool {
        self.allowed.is_empty()
            || self.allowed.iter().chain(self.asked.values()).any(|value| names(shown, value) || names(value, shown))
    }

    /// `names` tells whether what is shown stands for a value.
    pub fn judge(
        &self,
        key: &str,
        shown: Option<&str>,
        names: fn(&str, &str) -> bool,
        moment: &Moment,
        tally: &mut Tally,
    ) {
        let is_allowed = shown.is_some_and(|shown| self.allowed.iter().any(|value| names(shown, value)));
        let shown_words = || shown.map_or("none".into(), quoted);
        if !self.asked.is_empty() {
            return;
        }
        if let Some((value, place)) = &self.refused
            && !tally.passes(is_allowed || shown != Some(value))
        {
            let both = [format!("the `{key}` from before"), shown_words()];
            moment.report_at(tally, place, &format!("the view has a `{key}` that the CLI refused"), both, false);
        } else if let Some(value) = self.allowed.first().filter(|_| moment.is_after_result)
            && !tally.passes(is_allowed)
        {
            let both = [format!("{} as `{key}`", quoted(value)), shown_words()];
            moment.report_at(tally, &self.place, &format!("the view's `{key}` is not the CLI's"), both, false);
        }
    }
}
