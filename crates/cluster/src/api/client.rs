//! Requests to the API server, and their replies as streams of bytes.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bytes::{Bytes, BytesMut};
use http_body_util::BodyExt;
use hyper::Request;
use hyper::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, USER_AGENT};
use tokio::time::{Instant, sleep, timeout};

use super::access::configure;
use super::credentials::{self, Token};
use super::{Error, explain, json, protobuf};
use crate::Shared;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// The API server's own limit on a request.
const LIST_PATIENCE: Duration = Duration::from_secs(60);

/// The most that is held at once: one object, or one page of JSON. etcd stores no object above 1.5 MiB by default.
const LARGEST_PIECE: usize = 64 << 20;

pub struct Client {
    shared: Arc<Shared>,
    http: kube_client::Client,
    host: String,
    token: Option<Token>,
    expiry: Option<SystemTime>,
}

impl Client {
    /// Reads the credentials afresh, and runs their helper program if they have one.
    pub async fn new(shared: &Arc<Shared>) -> Result<Self, Error> {
        let access = shared.settings.access.clone();
        let mut config = blocking(move || configure(&access)).await?;
        config.connect_timeout = Some(CONNECT_TIMEOUT);
        config.default_retry = false;
        let (token, expiry) = credentials::settle(&mut config.auth_info).await?;
        let url = &config.cluster_url;
        let port = url.port_u16().unwrap_or(if url.scheme_str() == Some("http") { 80 } else { 443 });
        let host = format!("{}:{port}", url.host().unwrap_or_default());
        let connect =
            move || kube_client::Client::try_from(config).map_err(|error| Error::Credentials(explain(&error)));
        Ok(Self { shared: shared.clone(), http: blocking(connect).await?, host, token, expiry })
    }

    /// Whether its credentials may not last until the next request arrives.
    pub fn is_expiring(&self) -> bool {
        self.expiry.is_some_and(|expiry| expiry < SystemTime::now() + CONNECT_TIMEOUT)
    }

    /// One page. As in client-go, only lists are held to the rate limit and timed.
    pub async fn list(&self, target: &str, media_type: &str) -> Result<Body, Error> {
        let delay = self.shared.throttle.delay(Instant::now());
        if !delay.is_zero() {
            sleep(delay).await;
        }
        let start = Instant::now();
        let body = self.get(target, media_type, LIST_PATIENCE).await;
        self.shared.monitor.listed(&self.host, delay, start.elapsed());
        body
    }

    /// Gives up whenever the server is silent for longer than `patience`, before the reply or within it.
    pub async fn get(&self, target: &str, media_type: &str, patience: Duration) -> Result<Body, Error> {
        let slot = self.shared.throttle.slot().await;
        let response = within(patience, self.http.send(self.request(target, media_type)?)).await;
        drop(slot);
        self.shared.monitor.requested(&self.host, response.as_ref().ok().map(|each| each.status().as_u16()));

        let (head, source) = response?.into_parts();
        let mut body = Body { source, buffer: BytesMut::new(), patience };
        if head.status.is_success() {
            return Ok(body);
        }
        let content = body.rest().await?;
        let message = match head.headers.get(CONTENT_TYPE) {
            Some(kind) if kind == protobuf::MEDIA_TYPE => protobuf::status(content).map(|status| status.message),
            _ => json::status(&content).map(|status| status.message),
        };
        let message = message.unwrap_or_else(|_| head.status.canonical_reason().unwrap_or_default().to_owned());
        Err(Error::Status { code: head.status.as_u16(), message })
    }

    fn request(&self, target: &str, media_type: &str) -> Result<Request<kube_client::client::Body>, Error> {
        let agent = concat!("doorstep/", env!("CARGO_PKG_VERSION"));
        let mut request = Request::get(target).header(ACCEPT, media_type).header(USER_AGENT, agent);
        if let Some(token) = &self.token {
            request = request.header(AUTHORIZATION, format!("Bearer {}", token.read()?));
        }
        request.body(kube_client::client::Body::empty()).map_err(|error| Error::Credentials(explain(&error)))
    }
}

/// For work that reads files.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T, Error> + Send + 'static) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Error::Credentials(error.to_string()))?
}

async fn within<T>(patience: Duration, step: impl Future<Output = kube_client::Result<T>>) -> Result<T, Error> {
    let outcome = timeout(patience, step).await.map_err(|_| Error::Silent(patience))?;
    outcome.map_err(|error| Error::Connection(explain(&error)))
}

/// A reply that is read as it arrives, so that a list is never held whole.
pub struct Body {
    source: kube_client::client::Body,
    buffer: BytesMut,
    patience: Duration,
}

impl Body {
    pub async fn is_finished(&mut self) -> Result<bool, Error> {
        Ok(self.buffer.is_empty() && !self.read_more().await?)
    }

    pub async fn take(&mut self, length: usize) -> Result<Bytes, Error> {
        while self.buffer.len() < length {
            if !self.read_more().await? {
                return Err(Error::Connection("the reply was cut short".to_owned()));
            }
        }
        Ok(self.buffer.split_to(length).freeze())
    }

    /// Up to and with the first byte that `ends` it.
    pub async fn take_until(&mut self, ends: fn(&u8) -> bool) -> Result<Bytes, Error> {
        let mut length = 0;
        loop {
            if let Some(position) = self.buffer[length..].iter().position(ends) {
                return self.take(length + position + 1).await;
            }
            length = self.buffer.len();
            if !self.read_more().await? {
                return self.take(length + 1).await;
            }
        }
    }

    pub async fn rest(&mut self) -> Result<Bytes, Error> {
        while self.read_more().await? {}
        self.take(self.buffer.len()).await
    }

    async fn read_more(&mut self) -> Result<bool, Error> {
        if self.buffer.len() > LARGEST_PIECE {
            return Err(Error::malformed(format!("an object is larger than {} MiB", LARGEST_PIECE >> 20)));
        }
        while let Some(frame) = within(self.patience, async { self.source.frame().await.transpose() }).await? {
            if let Some(data) = frame.data_ref().filter(|data| !data.is_empty()) {
                self.buffer.extend_from_slice(data);
                return Ok(true);
            }
        }
        Ok(false)
    }
}
