//! What an agent asks the person: a permission, or the answers to the model's questions in a form.

use agent_client_protocol_schema::v1::{PermissionOption, PermissionOptionKind as Kind};
use rustc_hash::FxHashSet;
use serde_json::{Map, Value, json};

use super::message::{Faults, success};
use crate::check::rules::BreachKind;
use crate::clients::Decision;

pub struct Dialog {
    /// The id of the agent's request.
    pub request: Value,
    /// The id of the tool call that it is about.
    pub call: String,
    pub choices: Choices,
}

pub enum Choices {
    Options(Vec<PermissionOption>),
    /// The form's properties.
    Form(Value),
}

pub fn check_options(options: &[PermissionOption], faults: &mut Faults) {
    let has = |kinds: [Kind; 2]| options.iter().any(|option| kinds.contains(&option.kind));
    let detail = match () {
        () if !has([Kind::AllowOnce, Kind::AllowAlways]) => "no option allows",
        () if !has([Kind::RejectOnce, Kind::RejectAlways]) => "no option rejects",
        () if FxHashSet::from_iter(options.iter().map(|it| &it.option_id)).len() < options.len() => {
            "two options have one id"
        }
        () => return,
    };
    faults.add(BreachKind::NoChoice, detail);
}

impl Dialog {
    pub fn offers_always(&self) -> bool {
        matches!(&self.choices, Choices::Options(options) if options.iter().any(|it| it.kind == Kind::AllowAlways))
    }

    /// Whether a person could give these answers. A form need not let them type their own.
    pub fn takes(&self, answers: &Value) -> bool {
        let Choices::Form(fields) = &self.choices else { return true };
        let all = || fields.as_object().into_iter().flat_map(Map::values);
        let is_offered =
            |label: &str| all().any(|field| choice(field, label).or(choice(&field["items"], label)).is_some());
        let mut answers = answers.as_object().into_iter().flat_map(Map::values).filter_map(Value::as_str);
        all().any(is_free) || answers.all(|answer| is_offered(answer) || answer.split(", ").all(is_offered))
    }

    /// With no decision, the dialog is cancelled.
    pub fn answer(&self, decision: Option<&Decision>) -> Value {
        let result = match (&self.choices, decision) {
            (Choices::Options(options), _) => match decision.and_then(|decision| chosen(options, decision)) {
                Some(option) => json!({"outcome": {"outcome": "selected", "optionId": option.option_id}}),
                None => json!({"outcome": {"outcome": "cancelled"}}),
            },
            (Choices::Form(fields), Some(Decision { allow: true, answers, .. })) => {
                json!({"action": "accept", "content": filled(fields, answers.as_ref().unwrap_or(&Value::Null))})
            }
            (Choices::Form(_), _) => json!({"action": "cancel"}),
        };
        success(&self.request, result)
    }
}

fn chosen<'a>(options: &'a [PermissionOption], decision: &Decision) -> Option<&'a PermissionOption> {
    let kinds = match (decision.allow, decision.always) {
        (true, true) => [Kind::AllowAlways, Kind::AllowOnce],
        (true, false) => [Kind::AllowOnce, Kind::AllowAlways],
        (false, _) => [Kind::RejectOnce, Kind::RejectAlways],
    };
    kinds.iter().find_map(|kind| options.iter().find(|option| option.kind == *kind))
}

/// Puts each answer into the field that offers it, and what none offers into the next one for free text.
fn filled(fields: &Value, answers: &Value) -> Map<String, Value> {
    let mut content = Map::new();
    for (question, answer) in answers.as_object().into_iter().flatten() {
        let answer = answer.as_str().unwrap_or_default();
        let mut open =
            Vec::from_iter(fields.as_object().into_iter().flatten().filter(|it| !content.contains_key(it.0)));
        let first =
            open.iter().position(|(_, field)| field["description"] == **question || field["title"] == **question);
        open.rotate_left(first.unwrap_or(0));
        let mut typed = answer.to_owned();
        let picked = open.iter().find_map(|(key, field)| {
            let (value, rest) = match field["type"] == "array" {
                true => {
                    let pick = |label: &&str| choice(&field["items"], label);
                    let picks = Vec::from_iter(answer.split(", ").filter_map(|label| pick(&label)));
                    let rest = Vec::from_iter(answer.split(", ").filter(|label| pick(label).is_none()));
                    (Some(picks).filter(|picks| !picks.is_empty())?.into(), rest.join(", "))
                }
                false => (choice(field, answer)?, String::new()),
            };
            typed = rest;
            Some(((*key).clone(), value))
        });
        let free = open.iter().find(|(_, field)| is_free(field));
        let free = free.filter(|_| !typed.is_empty()).map(|(key, _)| ((*key).clone(), typed.into()));
        content.extend(picked.into_iter().chain(free));
    }
    content
}

fn is_free(field: &Value) -> bool {
    field["type"] == "string" && choices(field).next().is_none()
}

fn choices(field: &Value) -> impl Iterator<Item = &Value> {
    ["enum", "oneOf", "anyOf"].into_iter().filter_map(|key| field[key].as_array()).flatten()
}

/// The value of the choice that has this label.
fn choice(field: &Value, label: &str) -> Option<Value> {
    let found = choices(field).find(|it| *it == label || it["const"] == label || it["title"] == label)?;
    Some(found.get("const").unwrap_or(found).clone())
}
