//! How `replay --adapter` grows with a turn.

use std::fs;
use std::path::Path;

use anyhow::Result;
use serde_json::json;

use crate::{CONFORM, command, measure};

/// The time includes the example adapter's own.
pub fn growth(folder: &Path) -> Result<()> {
    let client = format!("python3 -B \"{}/examples/python/adapter.py\"", env!("CARGO_MANIFEST_DIR"));
    let said = |kind, id: &str, part| json!({"type": kind, "message": {"id": id, "content": [part]}});
    for calls in [100, 1000] {
        let round = |id: String| {
            let call = said("assistant", &id, json!({"type": "tool_use", "id": id, "name": "Read", "input": {}}));
            [call, said("user", &id, json!({"type": "tool_result", "tool_use_id": id, "content": "Read."}))]
        };
        let result = json!({"type": "result", "subtype": "success", "is_error": false, "total_cost_usd": 0});
        let lines = (0..calls).flat_map(|at| round(format!("call{at}"))).chain([result]);
        let file = folder.join("calls.jsonl");
        fs::write(&file, lines.map(|line| format!("{line}\n")).collect::<String>())?;
        let cost = measure(5, &mut command(CONFORM, &["replay", "--strict", "--adapter", &client], &file))?;
        println!("  {calls} calls in one turn: {:.0} ms CPU", cost.cpu_ms);
    }
    Ok(())
}
