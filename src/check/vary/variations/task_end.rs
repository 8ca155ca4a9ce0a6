use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "task-end",
    layer: Layer::Ending,
    summary: "Only one of the two lines that end a task comes, with each status that it can have",
    source: "`SDKTaskUpdatedMessage` and `SDKTaskNotificationMessage`; preset-io/agor#2067",
    cases,
};

const UPDATE: (&str, &str) = ("task_updated", "/patch/status");
const NOTIFICATION: (&str, &str) = ("task_notification", "/status");

fn cases() -> Vec<Case> {
    let updates = ["completed", "failed", "killed"].map(|status| (UPDATE, NOTIFICATION, status));
    let notifications = ["completed", "failed", "stopped"].map(|status| (NOTIFICATION, UPDATE, status));
    let case = |((kept, pointer), other, status): ((&'static str, &'static str), _, &'static str)| {
        Case::new(format!("a task ends as `{status}` with `{kept}` alone"), move |session, at| {
            require(completes(&session[at], (kept, pointer)))?;
            let is_twin = |line: &Line| completes(line, other) && line["task_id"] == session[at]["task_id"];
            let edit = Edit::default().remove([session.iter().position(is_twin)?]);
            Some(edit.replace(at, session[at].with(|line| _ = set(line, pointer, status))))
        })
    };
    updates.into_iter().chain(notifications).map(case).collect()
}

fn completes(line: &Line, (subtype, pointer): (&str, &str)) -> bool {
    line.kind().strip_prefix("system/") == Some(subtype) && line.pointer(pointer).is_some_and(|it| it == "completed")
}
