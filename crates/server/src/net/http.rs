//! Serves the pages that directives ask for, on the control thread.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::Full;
use hyper::server::conn::http1;
use hyper::{Response, header};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::Interest;
use tokio::net::TcpStream;
use tokio::task::{JoinHandle, spawn_local};
use tokio::time::{sleep, timeout};

use super::Stop;
use super::tcp::ACCEPT_PAUSE;
use crate::Page;

/// The oldest connection makes way for a new one, so idle ones cannot keep a probe out.
const MAX_CONNECTIONS: usize = 32;
/// For a request's head, and for the last response of a connection.
const IO_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_AGE: Duration = Duration::from_secs(60);
/// The least that hyper allows. It bounds a request's head.
const BUFFER: usize = 8192;

/// `page` gives the page for a path.
pub async fn serve(
    listener: Arc<std::net::TcpListener>,
    page: impl Fn(&str) -> Page + Clone + 'static,
    mut stop: Stop,
) -> std::io::Result<()> {
    let listener = super::watch_readable(listener)?;
    let most = (super::descriptor_limit() / 16).clamp(2, MAX_CONNECTIONS);
    let mut connections = VecDeque::<JoinHandle<()>>::new();
    loop {
        let accepted = tokio::select! {
            accepted = listener.async_io(Interest::READABLE, |listener| listener.accept()) => accepted,
            _ = stop.changed() => return Ok(()),
        };
        let stream =
            accepted.and_then(|(stream, _)| stream.set_nonblocking(true).and_then(|()| TcpStream::from_std(stream)));
        connections.retain(|connection| !connection.is_finished());
        if (connections.len() == most || stream.is_err())
            && let Some(oldest) = connections.pop_front()
        {
            oldest.abort();
        }
        match stream {
            Ok(stream) => connections.push_back(spawn_local(converse(stream, page.clone(), stop.clone()))),
            Err(_) => sleep(ACCEPT_PAUSE).await,
        }
    }
}

async fn converse(stream: TcpStream, page: impl Fn(&str) -> Page, mut stop: Stop) {
    let service = hyper::service::service_fn(|request| {
        std::future::ready(Ok::<_, Infallible>(response(page(request.uri().path()))))
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(IO_TIMEOUT).max_buf_size(BUFFER).half_close(true);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));
    tokio::select! {
        biased;
        _ = &mut connection => return,
        _ = timeout(MAX_AGE, stop.changed()) => connection.as_mut().graceful_shutdown(),
    }
    let _ = timeout(IO_TIMEOUT, connection).await;
}

fn response(page: Page) -> Response<Full<Bytes>> {
    let mut response = Response::new(Full::from(page.body));
    *response.status_mut() = page.status.try_into().unwrap_or(hyper::StatusCode::INTERNAL_SERVER_ERROR);
    response.headers_mut().insert(header::CONTENT_TYPE, header::HeaderValue::from_static(page.content_type));
    response
}
