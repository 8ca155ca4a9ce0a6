//! What conform saw of a live client at one moment. A recording holds each look as a remark.

use serde::{Deserialize, Serialize};

use crate::capture::Remark;
use crate::check::view::View;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Look {
    /// Its `screen` is the stdout of a program that takes one prompt.
    pub view: View,
    /// Only such a program has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stderr: Option<String>,
    /// The CLI's next line was held back for this look, at a moment when the person does nothing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_midway: bool,
}

impl Look {
    pub fn remark(&self) -> Remark {
        Remark::Look(serde_json::json!(self))
    }
}
