//! What conform saw of a live client at one moment. A recording holds each look as a remark.

use serde::{Deserialize, Serialize};

use crate::capture::Remark;
use crate::check::view::View;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Observation {
    View(Box<View>),
    /// All that a program printed, with no colour codes.
    Printed {
        stdout: String,
        stderr: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Look {
    #[serde(flatten)]
    pub observation: Observation,
    /// The CLI's next line was held back for this look, at a moment when the person does nothing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_midway: bool,
}

impl Look {
    pub fn remark(&self) -> Remark {
        Remark::Look(serde_json::json!(self))
    }
}
