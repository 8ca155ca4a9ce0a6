//! A Messages API on loopback that gives a scenario's replies.

mod events;
mod request;
mod side;
mod usage;

use std::collections::BTreeSet;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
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
    /// This process made a request that needs one of the replies. It has no `reply` if none was left for it.
    Asked(usize, ApiRequest),
    /// A request came from a CLI that conform did not start.
    Refused,
    /// A reply has come to the hold of this name.
    Held(String),
}

pub struct Api {
    pub notices: mpsc::UnboundedReceiver<Notice>,
    shared: Arc<Shared>,
}

struct Shared {
    replies: Vec<Reply>,
    /// How often each reply has been given.
    uses: Mutex<Vec<usize>>,
    /// How many requests have had a stock answer.
    stock_answers: AtomicUsize,
    has_spare_replies: AtomicBool,
    released: watch::Sender<BTreeSet<String>>,
    notices: mpsc::UnboundedSender<Notice>,
}

/// The API's address for one process, so that it is known whose each request is.
#[derive(Clone)]
pub struct Door {
    pub address: SocketAddr,
    process: Option<usize>,
    own_calls: Arc<Mutex<OwnCalls>>,
    shared: Arc<Shared>,
}

/// Which requests of a process are its client's own calls, and no part of the conversation.
#[derive(Default)]
struct OwnCalls {
    all: bool,
    prompts: Vec<String>,
}

impl Door {
    fn own_calls(&self) -> MutexGuard<'_, OwnCalls> {
        self.own_calls.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn take_all_for_own(&self, all: bool) {
        self.own_calls().all = all;
    }

    /// By the last text of the prompt.
    pub fn take_for_own(&self, texts: &[&str]) {
        self.own_calls().prompts.extend(texts.last().map(|text| text.trim().into()));
    }

    fn is_own_call(&self, request: &Request) -> bool {
        let OwnCalls { all, prompts } = &*self.own_calls();
        *all || (!prompts.is_empty() && prompts.contains(&request.prompt()))
    }
}

impl Api {
    pub fn new(spec: &Spec) -> Self {
        let (sender, notices) = mpsc::unbounded_channel();
        let shared = Arc::new(Shared {
            replies: spec.replies.iter().map(|reply| reply.value.clone()).collect(),
            uses: Mutex::new(vec![0; spec.replies.len()]),
            stock_answers: AtomicUsize::new(0),
            has_spare_replies: AtomicBool::new(false),
            released: watch::Sender::default(),
            notices: sender,
        });
        Self { notices, shared }
    }

    /// Serves for as long as the runtime runs. A door for no process refuses every request.
    pub fn open(&self, process: Option<usize>) -> io::Result<Door> {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let door =
            Door { address: listener.local_addr()?, process, own_calls: Arc::default(), shared: self.shared.clone() };
        // The API is also the CLI's HTTP proxy, so that the fallback refuses whatever is meant for another host.
        let app = Router::new()
            .route("/v1/messages", post(messages))
            .route("/v1/messages/count_tokens", post(async || Json(json!({"input_tokens": COUNTED_TOKENS}))))
            .fallback(async || StatusCode::NOT_FOUND)
            .layer(DefaultBodyLimit::disable())
            .with_state(door.clone());
        let listener = TcpListener::from_std(listener)?.tap_io(|socket| drop(socket.set_nodelay(true)));
        tokio::spawn(axum::serve(listener, app).into_future());
        Ok(door)
    }

    /// From now on, a request that finds no reply gets a stock answer.
    pub fn allow_spare_replies(&self) {
        self.shared.has_spare_replies.store(true, Ordering::Relaxed);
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

async fn messages(State(door): State<Door>, body: Bytes) -> Response {
    let shared = &door.shared;
    let refuse = |reason: &str| failure(&ApiError::bad_request(reason));
    let request: Request = match serde_json::from_slice(&body) {
        Ok(request) => request,
        Err(error) => return refuse(&format!("This is not a Messages request: {error}.")),
    };
    if request.is_warm_up() {
        return refuse("The scripted API needs no warming up.");
    }
    let Some(process) = door.process else {
        shared.tell(Notice::Refused);
        return refuse("This CLI was not started through conform's stand-in.");
    };
    let (side, is_own) = (side::kind_of(&request), door.is_own_call(&request));
    if let Some((index, earlier_uses)) = (!is_own).then(|| shared.choose(&request, side)).flatten() {
        shared.tell(Notice::Asked(process, request.summary(Some(index + 1))));
        return respond(shared, &shared.replies[index], &request, &format!("{:04}{earlier_uses:04}", index + 1));
    }
    if side.is_none() && !is_own && !shared.has_spare_replies.load(Ordering::Relaxed) {
        shared.tell(Notice::Asked(process, request.summary(None)));
        return refuse("The scenario has no reply left for this request.");
    }
    // When it comes is a matter of chance, so it is left out of the recording.
    let serial = shared.stock_answers.fetch_add(1, Ordering::Relaxed);
    let text = side.map_or_else(|| format!("Stock answer {}.", serial + 1), |side| side::stock_answer(side).into());
    respond(shared, &Reply::text(&text), &request, &format!("{serial:08}"))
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
