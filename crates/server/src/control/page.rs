//! A page that the command line asks for, and not the Corefile.

use std::convert::Infallible;
use std::rc::Rc;
use std::time::Duration;

use tokio::sync::watch;

use super::Server;
use crate::{HttpView, ListenAddress, Page, net};

const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

impl Server {
    /// Serves one page at `address` for as long as this is polled, from whenever the port is free.
    ///
    /// The port is never shared, or successive scrapes would reach different processes.
    pub async fn serve_page(
        self: &Rc<Self>,
        address: ListenAddress,
        path: &'static str,
        handler: fn(&HttpView<'_>) -> Page,
    ) -> Infallible {
        let server = self.clone();
        let page = move |asked: &str| match asked == path {
            true => handler(&HttpView { config: &server.config(), stopping: server.stopping.get() }),
            false => Page::not_found(),
        };
        let (_serving, stop) = watch::channel(None);
        let mut pause = FIRST_PAUSE;
        loop {
            let serve = async {
                net::http::serve(net::socket::bind_tcp(address, false)?.into(), page.clone(), stop.clone()).await
            };
            // A predecessor lets go of the port within moments, which is not worth a line.
            if let Err(error) = serve.await
                && (LONGEST_PAUSE / 2..LONGEST_PAUSE).contains(&pause)
            {
                log::warn!("Cannot serve {path} on {address}, and will keep trying: {error}");
            }
            tokio::time::sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }
}
