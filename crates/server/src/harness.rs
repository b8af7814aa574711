//! Serves a configuration inside the calling thread, with no listener: for the tests of plugins.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::runtime::LocalRuntime;

use crate::{Config, Job, Router, Served, Tasks, Transport};

pub struct Harness {
    router: Arc<Router>,
    skipped: Duration,
    _tasks: Tasks,
    runtime: LocalRuntime,
}

impl Harness {
    /// Starts the plugins. Queries go to the configuration's first listener.
    ///
    /// # Panics
    /// If it has none.
    pub fn new(config: &Config) -> Harness {
        let runtime = crate::net::runtime().expect("a runtime");
        let mut tasks = Tasks::default();
        runtime.block_on(async {
            config
                .blocks
                .iter()
                .flat_map(|block| &block.chain)
                .for_each(|stage| stage.plugin.clone().start(&mut tasks));
        });
        let (_, router) = config.routers().pop_first().expect("a server block");
        Harness { router, skipped: Duration::ZERO, _tasks: tasks, runtime }
    }

    /// Gives the reply to `message`, if there is one.
    pub fn exchange(&self, message: &[u8], transport: Transport, client: SocketAddr) -> Option<Vec<u8>> {
        let mut reply = None;
        let mut keep =
            |job: &Job| reply = job.has_reply().then(Vec::new).map(|mut out| (job.write_reply(&mut out), out).1);
        self.runtime.block_on(async {
            let mut job = Job::take();
            job.set_ends(transport, client, ([127, 0, 0, 1], 53).into());
            match job.serve(&self.router, message, Instant::now() + self.skipped) {
                Served::Now => keep(&job),
                Served::Later(pending) => pending.complete(keep).await,
            }
            // Background work that need not wait, such as a refresh, is done before the next query.
            tokio::task::yield_now().await;
        });
        reply
    }

    /// Moves [`crate::Request::now`] ahead for all later queries.
    pub fn skip(&mut self, time: Duration) {
        self.skipped += time;
    }

    /// Lets background tasks run until `future` is done.
    pub fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
        self.runtime.block_on(future)
    }
}
