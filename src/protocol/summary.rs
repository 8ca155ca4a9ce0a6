//! What a line says about the session as a whole: its tasks, its cost, and why a turn ran and ended.

use super::body::{Body, TurnResult};
use super::json::{Raw, Span, Str};
use super::message::Message;
use super::prompts::fingerprint;

pub enum TaskNews<'a> {
    /// `is_ambient` marks housekeeping, which hosts should not show as activity.
    Runs {
        id: Str<'a>,
        is_ambient: bool,
    },
    /// It is paused, or has yet to begin.
    Waits(Str<'a>),
    Ended(Str<'a>),
    /// Every background task, and whether it is ambient.
    Listed(Vec<(Str<'a>, bool)>),
}

impl<'a> Message<'a> {
    #[inline]
    pub fn task_news(&self) -> Option<TaskNews<'a>> {
        if let Body::System(_) = self.body { self.read_task_news() } else { None }
    }

    fn read_task_news(&self) -> Option<TaskNews<'a>> {
        let id = || self.string("task_id");
        Some(match &*self.string("subtype")? {
            "task_started" => {
                TaskNews::Runs { id: id()?, is_ambient: self.is_true("ambient") || self.is_true("skip_transcript") }
            }
            "task_notification" => TaskNews::Ended(id()?),
            "task_updated" => match &*self.get("patch")?.string_at("status")? {
                "completed" | "failed" | "killed" => TaskNews::Ended(id()?),
                "running" => TaskNews::Runs { id: id()?, is_ambient: false },
                _ => TaskNews::Waits(id()?),
            },
            "background_tasks_changed" => {
                let is_ambient = |task: Raw| task.get("ambient").is_some_and(|flag| flag.json == "true");
                let task = |task: Raw<'a>| Some((task.string_at("task_id")?, is_ambient(task)));
                TaskNews::Listed(self.get("tasks")?.items().into_iter().filter_map(task).collect())
            }
            _ => return None,
        })
    }

    /// A `result`'s running total in dollars, and where it stands.
    pub fn total_cost(&self) -> Option<(f64, Span)> {
        let total = self.get("total_cost_usd")?;
        Some((total.json.parse().ok().filter(|total: &f64| total.is_finite())?, total.span))
    }

    /// What a failed `result` gives as its reasons, or else its subtype.
    pub fn reasons(&self) -> Vec<Str<'a>> {
        let errors = self.get("errors").map(Raw::items).unwrap_or_default();
        let mut reasons: Vec<_> = errors.into_iter().chain(self.get("result")).filter_map(Raw::string).collect();
        reasons.retain(|reason| !reason.trim().is_empty());
        reasons.extend(self.string("subtype").filter(|subtype| reasons.is_empty() && &**subtype != "success"));
        reasons
    }

    /// Whether an `assistant` line holds the words of an API error. A history has one more key for that.
    pub fn is_api_error(&self) -> bool {
        self.is_true("isApiErrorMessage") || self.string("error").is_some()
    }

    /// How many results the process sent before this one.
    pub fn result_index(&self) -> Option<u64> {
        self.get("result_index")?.json.parse().ok()
    }

    /// What a `result` has in common with a second copy of it, whose uuid may differ.
    pub fn result_identity(&self) -> u64 {
        let json = |key: &str| fingerprint(self.get(key).map_or("", |value| value.json));
        self.result_index().unwrap_or_else(|| json("result") ^ json("total_cost_usd") ^ json("duration_ms"))
    }

    /// Whether a `result` ends a turn that something other than a prompt started, such as the end of a task.
    pub fn answers_no_prompt(&self) -> bool {
        self.get("origin").and_then(|origin| origin.string_at("kind")).is_some_and(|kind| &*kind != "human")
    }
}

impl TurnResult<'_> {
    pub fn was_aborted(&self) -> bool {
        self.terminal_reason.as_ref().is_some_and(|reason| reason.starts_with("aborted"))
    }
}
