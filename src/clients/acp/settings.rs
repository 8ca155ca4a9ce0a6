//! A session's mode and model: what the agent offers, what it says that they are, and how an editor changes them.

use agent_client_protocol_schema::v1::{
    SessionConfigKind, SessionConfigOption, SessionConfigOptionCategory as Category, SessionConfigSelectOptions,
    SessionModeState,
};

use super::message::{Faults, quoted};
use crate::check::rules::BreachKind;

/// What agents call the mode in which they ask before they act.
const ASKING_MODES: [&str; 3] = ["default", "ask", "manual"];
/// An agent's ids are its own, so only one that is also the CLI's can be held against the wire.
const CLI_MODES: [&str; 6] = ["default", "acceptEdits", "plan", "bypassPermissions", "dontAsk", "auto"];
const CLI_MODELS: [&str; 4] = ["claude-", "haiku", "sonnet", "opus"];

#[derive(Clone, Debug)]
pub enum Change {
    Mode(String),
    /// With the setting's id.
    Setting(String, String),
}

#[derive(Default)]
pub struct Settings {
    modes: Vec<String>,
    options: Vec<SessionConfigOption>,
    /// The agent's last word, by either way.
    mode: Option<String>,
    /// The model of the session's first turn, if the setting was `default` and the person had chosen none.
    default_model: Option<String>,
    /// A turn has begun since the session was opened.
    has_run: bool,
    pub has_chosen_model: bool,
}

/// A setting's current value, and those that it offers.
fn values(option: &SessionConfigOption) -> Option<(&str, Vec<&str>)> {
    let SessionConfigKind::Select(select) = &option.kind else { return None };
    let offered: Vec<_> = match &select.options {
        SessionConfigSelectOptions::Ungrouped(options) => options.iter().collect(),
        SessionConfigSelectOptions::Grouped(groups) => groups.iter().flat_map(|group| &group.options).collect(),
        _ => return None,
    };
    Some((&select.current_value.0, offered.into_iter().map(|option| &*option.value.0).collect()))
}

impl Settings {
    pub fn take(
        &mut self,
        modes: Option<SessionModeState>,
        options: Option<Vec<SessionConfigOption>>,
        faults: &mut Faults,
    ) {
        self.has_run = false;
        options.into_iter().for_each(|options| self.take_options(options, faults));
        if let Some(modes) = modes {
            self.modes = modes.available_modes.iter().map(|mode| mode.id.to_string()).collect();
            self.take_mode(modes.current_mode_id.to_string(), faults);
        }
    }

    pub fn take_mode(&mut self, mode: String, faults: &mut Faults) {
        if !self.modes.is_empty() && !self.modes.contains(&mode) {
            faults.add(BreachKind::UnknownMode, format!("it is {}", quoted(&mode)));
        }
        self.mode = Some(mode);
    }

    pub fn take_options(&mut self, options: Vec<SessionConfigOption>, faults: &mut Faults) {
        for option in &options {
            if let Some((current, _)) = values(option).filter(|(current, offered)| !offered.contains(current)) {
                faults.add(BreachKind::UnknownValue, format!("{} is {}", quoted(&option.id.0), quoted(current)));
            }
        }
        self.options = options;
        self.mode = self.current(Category::Mode).map(str::to_owned).or(self.mode.take());
    }

    /// Takes the answer to a change of a setting. Other settings may depend on a model, but none on a mode or model
    /// makes the other of the two go.
    pub fn take_answer(&mut self, id: &str, options: Vec<SessionConfigOption>, faults: &mut Faults) {
        self.has_chosen_model |= self.setting(Category::Model).is_some_and(|setting| *setting.id.0 == *id);
        let is_kept = |old: &&SessionConfigOption| {
            *old.id.0 == *id || matches!(old.category, Some(Category::Mode | Category::Model))
        };
        if let Some(lost) = self.options.iter().filter(is_kept).find(|old| options.iter().all(|new| new.id != old.id)) {
            faults.add(BreachKind::SettingsLeftOut, format!("it lacks {}", quoted(&lost.id.0)));
        }
        self.take_options(options, faults);
    }

    fn setting(&self, category: Category) -> Option<&SessionConfigOption> {
        self.options.iter().find(|option| option.category.as_ref() == Some(&category))
    }

    fn current(&self, category: Category) -> Option<&str> {
        Some(values(self.setting(category)?)?.0)
    }

    pub fn mode(&self) -> Option<String> {
        self.mode.clone().filter(|mode| CLI_MODES.contains(&&**mode))
    }

    /// A turn has begun with this model.
    pub fn take_running_model(&mut self, model: Option<&str>) {
        let is_first = !std::mem::replace(&mut self.has_run, true);
        if is_first && !self.has_chosen_model && self.current(Category::Model) == Some("default") {
            self.default_model = model.map(str::to_owned);
        }
    }

    pub fn model(&self) -> Option<String> {
        match self.current(Category::Model)? {
            "default" => self.default_model.clone(),
            id => CLI_MODELS.iter().any(|it| id.starts_with(it)).then(|| id.into()),
        }
    }

    /// What chooses the mode that the CLI calls so, if it is offered.
    pub fn mode_change(&self, mode: &str) -> Option<Change> {
        let names = if mode == "default" { &ASKING_MODES[..] } else { &[mode] };
        let offered = |modes: &[&str]| names.iter().find(|name| modes.contains(name)).map(|name| (*name).to_owned());
        offered(&Vec::from_iter(self.modes.iter().map(String::as_str))).map(Change::Mode).or_else(|| {
            let setting = self.setting(Category::Mode)?;
            Some(Change::Setting(setting.id.to_string(), offered(&values(setting)?.1)?))
        })
    }

    /// An agent may start in a mode that never asks, so the person chooses the scenario's, or else one that does.
    pub fn first_change(&self, mode: Option<&str>) -> Option<Change> {
        let change = mode.into_iter().chain(["default"]).find_map(|mode| self.mode_change(mode))?;
        let (Change::Mode(mode) | Change::Setting(_, mode)) = &change;
        (self.mode.as_ref() != Some(mode)).then_some(change)
    }

    /// What chooses a model by its alias or its id, if it is offered.
    pub fn model_change(&self, model: &str) -> Option<Change> {
        let setting = self.setting(Category::Model)?;
        let offered = values(setting)?.1;
        let value = offered.iter().find(|it| **it == model).or(offered.iter().find(|it| it.contains(model)))?;
        Some(Change::Setting(setting.id.to_string(), (*value).into()))
    }
}
