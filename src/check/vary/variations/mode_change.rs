use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "mode-change",
    layer: Layer::Traffic,
    summary: "The permission mode changes in each state, which comes as a null status",
    source: "The scenarios `permission-modes` and `plan-mode`",
    cases,
};

const MODE: &str = "acceptEdits";

fn cases() -> Vec<Case> {
    let status = || Line::cli(json!({"type": "system", "subtype": "status", "status": null, "permissionMode": MODE}));
    let asked = move |session: &Variant, _| {
        let (id, request) = (session.id("req"), json!({"subtype": "set_permission_mode", "mode": MODE}));
        let request = json!({"type": "control_request", "request_id": id, "request": request});
        vec![Line::client(request), Line::cli(success(&id, json!({"mode": MODE}))), status()]
    };
    let mut cases = in_each(&Phase::ALL, "the permission mode changes", move |_, _| vec![status()]);
    cases.extend(in_each(&Phase::ALL, "the client changes the permission mode", asked));
    cases
}
