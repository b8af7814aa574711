//! An API server on loopback whose replies the test writes one by one.

use std::net::SocketAddr;

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;

pub struct Server {
    pub address: SocketAddr,
    arriving: mpsc::UnboundedReceiver<Exchange>,
    waiting: Vec<Exchange>,
}

pub struct Exchange {
    /// The request line and headers.
    pub head: String,
    stream: TcpStream,
}

impl Server {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, (sender, arriving)) = (listener.local_addr().unwrap(), mpsc::unbounded_channel());
        tokio::spawn(async move {
            loop {
                let (mut reader, mut head) = (BufReader::new(listener.accept().await.unwrap().0), String::new());
                while reader.read_line(&mut head).await.unwrap() > 2 {}
                _ = sender.send(Exchange { head, stream: reader.into_inner() });
            }
        });
        Self { address, arriving, waiting: Vec::new() }
    }

    /// The next request for a resource, such as `services`.
    pub async fn request(&mut self, resource: &str) -> Exchange {
        loop {
            if let Some(at) = self.waiting.iter().position(|each| each.head.contains(&format!("/{resource}?"))) {
                return self.waiting.remove(at);
            }
            self.waiting.push(self.arriving.recv().await.unwrap());
        }
    }
}

impl Exchange {
    #[track_caller]
    pub fn expect(self, part: &str) -> Self {
        assert!(self.head.contains(part), "{part:?} is not in {:?}", self.head);
        self
    }

    /// The body ends when the exchange is dropped.
    pub async fn reply(mut self, status: u16, body: &[u8]) -> Self {
        self.send(format!("HTTP/1.1 {status} Status\r\nconnection: close\r\n\r\n").as_bytes()).await;
        self.send(body).await;
        self
    }

    pub async fn send(&mut self, bytes: &[u8]) {
        self.stream.write_all(bytes).await.unwrap();
    }
}

pub fn field(number: u32, content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut bytes = Vec::new();
    prost::encoding::bytes::encode(number, &content.as_ref().to_vec(), &mut bytes);
    bytes
}

fn envelope(raw: &[u8]) -> Vec<u8> {
    [b"k8s\0".to_vec(), field(1, field(1, "v1")), field(2, raw), field(3, ""), field(4, "")].concat()
}

pub fn list(version: &str, next: &str, items: &[Vec<u8>]) -> Vec<u8> {
    let mut raw = field(1, [field(2, version), field(3, next)].concat());
    raw.extend(items.iter().flat_map(|item| field(2, item)));
    envelope(&raw)
}

pub fn event(kind: &str, object: &[u8]) -> Vec<u8> {
    let event = [field(1, kind), field(2, field(1, envelope(object)))].concat();
    [(event.len() as u32).to_be_bytes().to_vec(), event].concat()
}

pub fn expired() -> Vec<u8> {
    let mut status = field(3, "too old resource version");
    prost::encoding::int32::encode(6, &410, &mut status);
    event("ERROR", &status)
}

/// A Service in the namespace `shop`.
pub fn service(name: &str, version: &str, address: &str) -> Vec<u8> {
    [field(1, [field(1, name), field(3, "shop"), field(6, version)].concat()), field(2, field(3, address))].concat()
}
