//! A Messages API on loopback that gives a scenario's replies.

mod events;
mod request;
mod side;
mod usage;

use std::collections::BTreeSet;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::serve::ListenerExt;
use axum::{Json, Router};
use futures_util::{StreamExt, stream};
use serde_json::json;
use tokio::net::TcpListener;
use tokio::sync::{mpsc, watch};

use self::events::{Action, Message};
use self::request::Request;
use crate::capture::ApiRequest;
use crate::scenario::{ApiError, Reply, SideRequest, Spec};

/// What the API sends shows in the CLI's lines, so a capture's header names this, and a gate compares only like with
/// like. Raise it when the same reply is sent in another form.
pub const VERSION: u64 = 2;

/// The same for any request, so that no count depends on the length of a temporary folder's name.
const COUNTED_TOKENS: u64 = 100;

/// What the API has to tell.
pub enum Notice {
    /// A request came that needs one of the replies. It has no `reply` if none was left for it.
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
    /// How many side requests have had a stock answer.
    stock_answers: AtomicUsize,
    released: watch::Sender<BTreeSet<String>>,
    notices: mpsc::UnboundedSender<Notice>,
}

impl Api {
    pub async fn start(spec: &Spec) -> io::Result<Self> {
        let (sender, notices) = mpsc::unbounded_channel();
        let shared = Arc::new(Shared {
            replies: spec.replies.iter().map(|reply| reply.value.clone()).collect(),
            uses: Mutex::new(vec![0; spec.replies.len()]),
            stock_answers: AtomicUsize::new(0),
            released: watch::Sender::default(),
            notices: sender,
        });
        // The API is also the CLI's HTTP proxy, so that the fallback refuses whatever is meant for another host.
        let app = Router::new()
            .route("/v1/messages", post(messages))
            .route("/v1/messages/count_tokens", post(async || Json(json!({"input_tokens": COUNTED_TOKENS}))))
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
    fn choose(&self, request: &Request, side: Option<SideRequest>) -> Option<(usize, usize)> {
        let mut conversations = self.replies.iter().filter_map(|it| it.when.as_deref());
        let conversation = conversations.find(|it| side.is_none() && request.opens_with(it));
        let fits = |reply: &Reply| reply.side == side && reply.when.as_deref() == conversation;
        let mut uses = self.uses.lock().unwrap_or_else(PoisonError::into_inner);
        let mut replies = self.replies.iter().zip(uses.iter_mut()).enumerate();
        let (index, (_, used)) = replies.find(|(_, (reply, used))| fits(reply) && (reply.repeat || **used == 0))?;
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
    let refuse = |reason: &str| failure(&ApiError::bad_request(reason));
    let request: Request = match serde_json::from_slice(&body) {
        Ok(request) => request,
        Err(error) => return refuse(&format!("This is not a Messages request: {error}.")),
    };
    if request.is_warm_up() {
        return refuse("The scripted API needs no warming up.");
    }
    let side = side::kind_of(&request);
    match (shared.choose(&request, side), side) {
        (Some((index, earlier_uses)), _) => {
            shared.tell(Notice::Asked(request.summary(Some(index + 1))));
            respond(&shared, &shared.replies[index], &request, &format!("{:04}{earlier_uses:04}", index + 1))
        }
        // When it comes is a matter of chance, so it is left out of the recording.
        (None, Some(side)) => {
            let serial = format!("{:08}", shared.stock_answers.fetch_add(1, Ordering::Relaxed));
            respond(&shared, &Reply::text(side::stock_answer(side)), &request, &serial)
        }
        (None, None) => {
            shared.tell(Notice::Asked(request.summary(None)));
            refuse("The scenario has no reply left for this request.")
        }
    }
}

fn respond(shared: &Arc<Shared>, reply: &Reply, request: &Request, serial: &str) -> Response {
    let mut response = match &reply.error {
        Some(error) => failure(error),
        None => message(shared.clone(), Message::new(reply, request, serial), request.stream),
    };
    let id = ("request-id".to_owned(), format!("req_{serial:0>24}"));
    for (name, value) in [id].into_iter().chain(reply.headers.clone()) {
        // A scenario with a header that can't be sent doesn't load.
        if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) {
            response.headers_mut().insert(name, value);
        }
    }
    response
}

fn message(shared: Arc<Shared>, Message { mut actions, whole }: Message, is_streamed: bool) -> Response {
    if !is_streamed {
        actions.retain(|action| !matches!(action, Action::Send(_)));
        match whole {
            Ok(message) => actions.push(Action::Send(message.to_string())),
            Err(error) => return failure(&error),
        }
    }
    let content_type = if is_streamed { "text/event-stream" } else { "application/json" };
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
