//! Where one process's wire stands: its turn, and the requests that wait for an answer.

use serde_json::Value;

/// A control request that has been neither answered nor cancelled.
#[derive(Clone, Debug)]
pub struct OpenRequest {
    pub id: Value,
    pub subtype: String,
    /// The whole line.
    pub message: Value,
}

impl OpenRequest {
    fn of(message: &Value) -> Self {
        let subtype = message["request"]["subtype"].as_str().unwrap_or_default().into();
        Self { id: message["request_id"].clone(), subtype, message: message.clone() }
    }

    pub fn asks_permission(&self) -> bool {
        self.subtype == "can_use_tool"
    }
}

#[derive(Clone, Debug, Default)]
pub struct Wire {
    /// A prompt has been sent, and no turn has begun since.
    pub is_prompted: bool,
    /// From an `init` to its `result`.
    pub is_in_turn: bool,
    /// A `result` has come, and since then no prompt, turn or request.
    pub is_resting: bool,
    /// The CLI's requests and the client's, oldest first.
    pub cli_requests: Vec<OpenRequest>,
    pub client_requests: Vec<OpenRequest>,
}

impl Wire {
    /// Gives the request that the message answers.
    pub fn client_sent(&mut self, message: &Value) -> Option<OpenRequest> {
        match message["type"].as_str()? {
            "user" => (self.is_prompted, self.is_resting) = (true, false),
            "control_request" => self.client_requests.push(OpenRequest::of(message)),
            "control_response" => return close(&mut self.cli_requests, &message["response"]["request_id"]),
            _ => {}
        }
        None
    }

    /// Gives the client's request that the message answers.
    pub fn cli_sent(&mut self, message: &Value) -> Option<OpenRequest> {
        match message["type"].as_str()? {
            "system" if message["subtype"] == "init" => {
                (self.is_in_turn, self.is_prompted, self.is_resting) = (true, false, false);
            }
            "result" => {
                self.is_prompted &= std::mem::take(&mut self.is_in_turn);
                self.is_resting = true;
            }
            "control_request" => {
                self.cli_requests.push(OpenRequest::of(message));
                self.is_resting = false;
            }
            "control_cancel_request" => drop(close(&mut self.cli_requests, &message["request_id"])),
            "control_response" => return close(&mut self.client_requests, &message["response"]["request_id"]),
            _ => {}
        }
        None
    }

    /// Whether the CLI still waits for the answer to this request.
    pub fn awaits(&self, id: &Value) -> bool {
        self.cli_requests.iter().any(|request| request.id == *id)
    }
}

fn close(requests: &mut Vec<OpenRequest>, id: &Value) -> Option<OpenRequest> {
    Some(requests.remove(requests.iter().position(|request| request.id == *id)?))
}
