//! The exchange with a driver, which is told each action as it is.

use schemars::JsonSchema;
use serde_json::{Value, json};

use super::{Action, Effects, Exchange, Features};
use crate::check::exchange::{Ability, Answer, Greeting};
use crate::check::rules::Profile;

/// A line between conform and a driver: an action on its stdin, or an answer on its stdout.
#[derive(JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "only its schema is used")]
pub enum AnyLine {
    Action(Action),
    Greeting(Greeting),
    Answer(Answer),
}

#[derive(Default)]
pub struct Driver {
    /// The action that has not been answered yet.
    question: Option<Action>,
    profile: Profile,
}

impl Exchange for Driver {
    fn tell(&mut self, action: &Action, effects: &mut Effects) {
        if let Action::Hello { .. } | Action::View { .. } = action {
            self.question = Some(action.clone());
        }
        effects.lines.push(json!(action));
    }

    fn hear(&mut self, line: Value, effects: &mut Effects) -> Result<(), String> {
        match self.question.take() {
            Some(Action::View { id }) => effects.view = Some(Answer::read(&line, id, &self.profile)?),
            Some(_) => {
                let greeting = Greeting::read(&line)?;
                self.profile = greeting.profile();
                let abilities = [greeting.can.unwrap_or_default(), vec![Ability::Converse, Ability::Queue]].concat();
                let options = greeting.options.unwrap_or_default();
                effects.features = Some(Features { profile: self.profile.clone(), abilities, options });
            }
            None => return Err("nothing was asked; answer only `hello` and `view`, once each".into()),
        }
        Ok(())
    }
}
