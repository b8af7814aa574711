//! The threads that serve queries. Each has its own event loop, and shares no socket with another.

use std::io;
use std::sync::OnceLock;

use parking_lot::Mutex;
use tokio::runtime::{Builder, LocalOptions, LocalRuntime};
use tokio::sync::{mpsc, oneshot};

type Errand = Box<dyn FnOnce() + Send>;

/// Tasks run between two looks at the sockets. Enough that a batch of misses goes upstream in one write.
const TASKS_PER_POLL: u32 = 256;

static WORKERS: Mutex<Vec<mpsc::UnboundedSender<Errand>>> = Mutex::new(Vec::new());

/// How many threads can run at once, within the container's CPU limit.
pub fn cores() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    *CORES.get_or_init(|| std::thread::available_parallelism().map_or(1, usize::from))
}

/// An event loop for the calling thread.
pub fn runtime() -> io::Result<LocalRuntime> {
    Builder::new_current_thread().enable_all().event_interval(TASKS_PER_POLL).build_local(LocalOptions::default())
}

/// Runs `errand` inside the event loop of the worker for the `socket`th socket of an address, starting it if need be.
pub(crate) fn run_on_worker(socket: usize, errand: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let (mut workers, index) = (WORKERS.lock(), socket % cores());
    while workers.len() <= index {
        let (sender, mut errands) = mpsc::unbounded_channel::<Errand>();
        std::thread::Builder::new().name(format!("worker-{}", workers.len())).spawn(move || {
            let runtime = runtime().expect("an event loop for a worker");
            runtime.block_on(async {
                while let Some(errand) = errands.recv().await {
                    errand();
                }
            });
        })?;
        workers.push(sender);
    }
    workers[index].send(Box::new(errand)).map_err(|_| io::Error::other("a worker thread has ended"))
}

/// Returns once each worker has had a turn of its event loop.
pub async fn visit_workers() {
    let workers = WORKERS.lock().clone();
    for worker in workers {
        let (done, visited) = oneshot::channel::<()>();
        let _ = worker.send(Box::new(move || drop(done)));
        let _ = visited.await;
    }
}
