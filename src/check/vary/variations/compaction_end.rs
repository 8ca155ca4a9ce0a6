use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "compaction-end",
    stage: Stage::Ending,
    summary: "Only one of the two lines that end a compaction comes",
    source: "`SDKStatusMessage` and `SDKCompactBoundaryMessage` are independent; `compact-failed` has the status alone",
    cases,
};

fn cases() -> Vec<Case> {
    vec![
        Case::new("a compaction ends with `compact_boundary` and no null status", |session, at| {
            boundary_after(session, at).map(|_| Edit::default().remove([at]))
        }),
        Case::new("a compaction ends with a null status and no `compact_boundary`", |session, at| {
            boundary_after(session, at).map(|boundary| Edit::default().remove([boundary]))
        }),
    ]
}

/// The boundary that follows the null status at `at`.
fn boundary_after(session: &Variant, at: usize) -> Option<usize> {
    let line = &session[at];
    require(session.is_in(Phase::Compacting, at) && line.is("system/status"))?;
    require(line["status"].is_null() && line["permissionMode"].is_null())?;
    let next = session.next_from(at, |line| line.is("system/compact_boundary") || line.is("result"));
    next.filter(|next| !session[*next].is("result"))
}
