//! The connection between a stand-in and the run that made it.
//!
//! The run starts the CLI itself, so that it can hold or change any line. The stand-in only relays what its client does
//! to it, and does to the client what the run says.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufReader, IsTerminal, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::path::PathBuf;
use std::sync::mpsc::channel;
use std::{env, process, thread};

use serde::{Deserialize, Serialize};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;
use tokio::sync::mpsc;

use crate::capture::{Exit, Side};
use crate::system::platform::pipes::Standard;
use crate::system::platform::signals;

/// Where a run listens. Whoever connects can have a CLI started, so they must know the key.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Address {
    socket: SocketAddr,
    key: u64,
}

/// How the client started the stand-in.
#[derive(Serialize, Deserialize)]
pub struct Start {
    pub argv: Vec<String>,
    pub cwd: PathBuf,
    pub env: BTreeMap<String, String>,
    pub process_id: u32,
}

/// What crosses the link, in either direction.
#[derive(Serialize, Deserialize)]
pub enum Frame {
    Start(Start),
    #[serde(skip)]
    Bytes(Side, Vec<u8>),
    /// The client has closed stdin, or the stand-in is to.
    Eof,
    Signal(String),
    Exit(Exit),
}

/// By a frame's first byte. Any other frame is JSON.
const SIDES: [Side; 3] = [Side::Client, Side::Cli, Side::Stderr];

impl Frame {
    fn encoded(self) -> Vec<u8> {
        let (tag, body) = match self {
            Frame::Bytes(side, bytes) => (SIDES.iter().position(|it| *it == side).unwrap_or_default() as u8, bytes),
            frame => (u8::MAX, serde_json::to_vec(&frame).unwrap_or_default()),
        };
        [&[tag][..], &(body.len() as u32).to_be_bytes(), &body].concat()
    }

    /// Room for the body that follows these first bytes.
    fn body_after([_, length @ ..]: [u8; 5]) -> Vec<u8> {
        vec![0; u32::from_be_bytes(length) as usize]
    }

    fn decoded([tag, ..]: [u8; 5], body: Vec<u8>) -> Option<Self> {
        match SIDES.get(usize::from(tag)) {
            Some(side) => Some(Frame::Bytes(*side, body)),
            None => serde_json::from_slice(&body).ok(),
        }
    }
}

/// The stand-in's whole life. It gives the exit that the run orders.
pub fn relay(address: Address, argv: Vec<String>, is_session: bool) -> io::Result<Exit> {
    let mut socket = TcpStream::connect(address.socket)?;
    socket.set_nodelay(true)?;
    let mut orders = BufReader::new(socket.try_clone()?);
    let text = |value: std::ffi::OsString| value.to_string_lossy().into_owned();
    let env = env::vars_os().map(|(name, value)| (text(name), text(value))).collect();
    let start = Start { argv, cwd: env::current_dir().unwrap_or_default(), env, process_id: process::id() };
    socket.write_all(&[&address.key.to_be_bytes()[..], &Frame::Start(start).encoded()].concat())?;

    let (frames, unsent) = channel::<Frame>();
    thread::spawn(move || unsent.into_iter().try_for_each(|frame| socket.write_all(&frame.encoded())));
    let signalled = frames.clone();
    signals::catch(&signals::CATCHABLE, move |signal| drop(signalled.send(Frame::Signal(signal.name.into()))))?;
    // The CLI reads neither a terminal nor, for a subcommand, the stdin that it shares with its client.
    let mut stdin = (is_session && !io::stdin().is_terminal()).then(|| Standard::open(Side::Client)).transpose()?;
    let (deafness, hearing) = io::pipe()?;
    let mut hearing = Some(hearing);
    thread::spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        loop {
            if let Some(stdin) = stdin.take_if(|stdin| !stdin.has_input_before(&deafness)) {
                let _ = stdin.close();
                return Ok(());
            }
            let Some(Ok(count @ 1..)) = stdin.as_mut().map(|stdin| stdin.read(&mut buffer)) else { break };
            frames.send(Frame::Bytes(Side::Client, buffer[..count].to_vec()))?;
        }
        frames.send(Frame::Eof)
    });

    let (mut stdout, mut stderr) = (Standard::open(Side::Cli)?, Standard::open(Side::Stderr)?);
    let mut next = || {
        let mut head = [0; 5];
        orders.read_exact(&mut head).ok()?;
        let mut body = Frame::body_after(head);
        orders.read_exact(&mut body).ok()?;
        Frame::decoded(head, body)
    };
    loop {
        // A client may close its end once it has seen enough.
        let _ = match next() {
            Some(Frame::Bytes(Side::Stderr, bytes)) => stderr.write_all(&bytes),
            Some(Frame::Bytes(_, bytes)) => stdout.write_all(&bytes),
            Some(Frame::Eof) => {
                hearing.take();
                continue;
            }
            Some(Frame::Exit(exit)) => return Ok(exit),
            _ => return Ok(Exit::Signal("SIGKILL".into())),
        };
    }
}

/// The run's end of one link. The stand-in dies when this is dropped.
pub struct StandIn {
    orders: mpsc::UnboundedSender<Frame>,
    frames: mpsc::Receiver<Frame>,
}

impl StandIn {
    pub fn order(&self, frame: Frame) {
        // If it has gone, `next` tells.
        let _ = self.orders.send(frame);
    }

    /// Nothing once the stand-in has gone. It loses nothing if it is cancelled.
    pub async fn next(&mut self) -> Option<Frame> {
        self.frames.recv().await
    }
}

/// Listens for as long as the runtime runs, and hands over each stand-in that starts.
pub async fn listen() -> io::Result<(Address, mpsc::UnboundedReceiver<(Start, StandIn)>)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let address = Address { socket: listener.local_addr()?, key: RandomState::new().hash_one(()) };
    let (started, starts) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            tokio::spawn(serve(socket, address.key, started.clone()));
        }
    });
    Ok((address, starts))
}

async fn read(reader: &mut (impl AsyncRead + Unpin)) -> Option<Frame> {
    let mut head = [0; 5];
    reader.read_exact(&mut head).await.ok()?;
    let mut body = Frame::body_after(head);
    reader.read_exact(&mut body).await.ok()?;
    Frame::decoded(head, body)
}

async fn serve(
    socket: tokio::net::TcpStream,
    key: u64,
    started: mpsc::UnboundedSender<(Start, StandIn)>,
) -> Option<()> {
    socket.set_nodelay(true).ok()?;
    let (mut reader, mut writer) = socket.into_split();
    reader.read_u64().await.ok().filter(|given| *given == key)?;
    let Frame::Start(start) = read(&mut reader).await? else { return None };
    let ((orders, mut unsent), (heard, frames)) = (mpsc::unbounded_channel::<Frame>(), mpsc::channel(16));
    started.send((start, StandIn { orders, frames })).ok()?;
    tokio::spawn(async move {
        while let Some(frame) = unsent.recv().await
            && writer.write_all(&frame.encoded()).await.is_ok()
        {}
    });
    loop {
        heard.send(read(&mut reader).await?).await.ok()?;
    }
}
