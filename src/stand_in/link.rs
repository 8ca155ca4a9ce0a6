//! conform's end of the connections from the stand-in, one for each time that the client starts it.
//!
//! The stand-in sends how it was started, is told what to run, and then sends its capture as it records it.

use std::collections::BTreeMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::tcp::OwnedWriteHalf;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{mpsc, oneshot};

use crate::capture::Header;

/// How the client started the stand-in.
#[derive(Serialize, Deserialize)]
pub struct Start {
    pub command: Header,
    pub cwd: PathBuf,
}

/// What the stand-in is to run.
#[derive(Serialize, Deserialize)]
pub struct Launch {
    pub cli: PathBuf,
    /// The command line, and what else the capture's header is to hold.
    pub header: Header,
    pub cwd: PathBuf,
    /// Variables to set, and with no value, to remove.
    pub env: BTreeMap<String, Option<String>>,
}

pub enum Event {
    /// The answer holds the index by which later events name a session's process.
    Started(Start, oneshot::Sender<(Launch, Option<usize>)>),
    /// The stand-in dies, and the CLI with it, when this is dropped.
    Running(usize, OwnedWriteHalf),
    Record(usize, Vec<u8>),
    Gone(usize),
}

/// Listens for as long as the runtime runs.
pub async fn listen() -> io::Result<(SocketAddr, mpsc::Receiver<Event>)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let (address, (sender, events)) = (listener.local_addr()?, mpsc::channel(256));
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            tokio::spawn(serve(socket, sender.clone()));
        }
    });
    Ok((address, events))
}

async fn serve(socket: TcpStream, events: mpsc::Sender<Event>) -> Option<()> {
    let (reader, mut writer) = socket.into_split();
    let mut reader = BufReader::new(reader);
    // A record that a kill cut short is left out.
    let mut next = async || {
        let mut line = Vec::new();
        reader.read_until(b'\n', &mut line).await.ok()?;
        line.ends_with(b"\n").then_some(line)
    };
    let (answer, answered) = oneshot::channel();
    events.send(Event::Started(serde_json::from_slice(&next().await?).ok()?, answer)).await.ok()?;
    let (launch, index) = answered.await.ok()?;
    // If the stand-in has gone already, reading tells.
    let _ = writer.write_all((serde_json::to_string(&launch).ok()? + "\n").as_bytes()).await;
    let index = index?;
    events.send(Event::Running(index, writer)).await.ok()?;
    while let Some(record) = next().await {
        events.send(Event::Record(index, record)).await.ok()?;
    }
    events.send(Event::Gone(index)).await.ok()
}
