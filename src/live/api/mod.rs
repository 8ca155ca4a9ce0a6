//! A Messages API on loopback that gives a scenario's replies.

mod events;
mod request;
mod serve;

use std::collections::BTreeSet;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::{DefaultBodyLimit, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::serve::ListenerExt;
use axum::{Json, Router};
use futures_util::{StreamExt, stream};
use tokio::net::TcpListener;
use tokio::sync::{mpsc, watch};

use self::events::{Action, Message};
use self::request::Request;
pub use self::serve::serve;
use crate::capture::ApiRequest;
use crate::script::scenario::{ApiError, Reply, Script};

/// What the API has to tell.
pub enum Notice {
    /// A request came. It has no `reply` if none was left for it.
    Asked(ApiRequest),
    /// A reply has come to the hold of this name.
    Held(String),
}

/// Serves for as long as the runtime that started it runs.
pub struct Api {
    pub address: SocketAddr,
    pub notices: mpsc::UnboundedReceiver<Notice>,
    shared: Arc<Shared>,
}

struct Shared {
    replies: Vec<Reply>,
    /// How often each reply has been given.
    uses: Mutex<Vec<usize>>,
    released: watch::Sender<BTreeSet<String>>,
    notices: mpsc::UnboundedSender<Notice>,
}

impl Api {
    pub async fn start(script: &Script) -> io::Result<Self> {
        let (sender, notices) = mpsc::unbounded_channel();
        let shared = Arc::new(Shared {
            replies: script.replies.iter().map(|reply| reply.value.clone()).collect(),
            uses: Mutex::new(vec![0; script.replies.len()]),
            released: watch::Sender::default(),
            notices: sender,
        });
        // The API is also the CLI's HTTP proxy, so that the fallback refuses whatever is meant for another host.
        let app = Router::new()
            .route("/v1/messages", post(messages))
            .fallback(async || StatusCode::NOT_FOUND)
            .layer(DefaultBodyLimit::disable())
            .with_state(shared.clone());
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let address = listener.local_addr()?;
        tokio::spawn(axum::serve(listener.tap_io(|socket| drop(socket.set_nodelay(true))), app).into_future());
        Ok(Self { address, notices, shared })
    }

    /// Lets replies pass this hold, now and later.
    pub fn release(&self, hold: &str) {
        self.shared.released.send_if_modified(|released| released.insert(hold.to_owned()));
    }
}

impl Shared {
    /// The index of the reply for this request, and how often it has been given before.
    fn choose(&self, request: &Request) -> Option<(usize, usize)> {
        let conversation = self.replies.iter().filter_map(|it| it.when.as_deref()).find(|it| request.opens_with(it));
        let mut uses = self.uses.lock().unwrap_or_else(PoisonError::into_inner);
        let mut replies = self.replies.iter().zip(uses.iter_mut()).enumerate();
        let (index, (_, used)) = replies
            .find(|(_, (reply, used))| reply.when.as_deref() == conversation && (reply.repeat || **used == 0))?;
        *used += 1;
        Some((index, *used - 1))
    }

    fn tell(&self, notice: Notice) {
        // Nobody listens once the recording is over.
        let _ = self.notices.send(notice);
    }

    async fn hold(&self, name: String) {
        self.tell(Notice::Held(name.clone()));
        let _ = self.released.subscribe().wait_for(|released| released.contains(&name)).await;
    }

    /// The bytes to send for the action, or an error that drops the connection.
    async fn perform(&self, action: Action) -> io::Result<String> {
        match action {
            Action::Send(event) => return Ok(event),
            Action::Hold(name) => self.hold(name).await,
            Action::Cut => {
                // An HTTP client that learns of the cut together with the last bytes may throw them away.
                tokio::time::sleep(Duration::from_millis(100)).await;
                return Err(io::ErrorKind::ConnectionAborted.into());
            }
        }
        Ok(String::new())
    }
}

async fn messages(State(shared): State<Arc<Shared>>, body: Bytes) -> Response {
    let request: Request = match serde_json::from_slice(&body) {
        Ok(request) => request,
        Err(error) => return failure(&ApiError::bad_request(format!("This is not a Messages request: {error}."))),
    };
    if request.is_warm_up() {
        return failure(&ApiError::bad_request("The scripted API needs no warming up."));
    }
    let chosen = shared.choose(&request);
    shared.tell(Notice::Asked(request.summary(chosen.map(|(index, _)| index + 1))));
    let Some((index, earlier_uses)) = chosen else {
        return failure(&ApiError::bad_request("The scenario has no reply left for this request."));
    };
    let reply = &shared.replies[index];
    if let Some(error) = &reply.error {
        return failure(error);
    }
    let Message { mut actions, whole } = Message::new(reply, &request, format!("{:04}{earlier_uses:04}", index + 1));
    if !request.stream {
        actions.retain(|action| !matches!(action, Action::Send(_)));
        match whole {
            Ok(message) => actions.push(Action::Send(message.to_string())),
            Err(error) => return failure(&error),
        }
    }
    let content_type = if request.stream { "text/event-stream" } else { "application/json" };
    let body = stream::iter(actions).then(move |action| {
        let shared = shared.clone();
        async move { shared.perform(action).await }
    });
    ([("content-type", content_type)], Body::from_stream(body)).into_response()
}

fn failure(error: &ApiError) -> Response {
    let status = StatusCode::from_u16(error.status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    (status, [("retry-after", "0")], Json(events::error(error))).into_response()
}
