//! Keeps one table of the index up to date: list, watch, and recover.

use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use log::{info, warn};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use crate::api::{self, Client, Error, Event, Format, Item, Protobuf};
use crate::index::{Object, Table};
use crate::{Index, Scope, Selector, Shared};

/// The server is asked to end each watch after this long, and it is then renewed on the same connection. So a watch
/// that stays silent for longer has hung, wherever on the way that happened.
const WATCH_SECONDS: u64 = 20;
const WATCH_PATIENCE: Duration = Duration::from_secs(WATCH_SECONDS + 5);

const PAGE_SIZE: &str = "500";

/// The pause after a failure doubles from the first to the longest. Up to half of it is left out at random.
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// A watch that lasts this long has worked, whatever ends it.
const STEADY: Duration = Duration::from_secs(1);

const RUNNING_PODS: &str = "status.phase!=Succeeded,status.phase!=Failed,status.phase!=Unknown";

pub fn spawn_all(shared: &Arc<Shared>) -> JoinSet<()> {
    const OWN: usize = Scope::Cluster as usize;
    const IMPORTED: usize = Scope::ClusterSet as usize;
    const SLICES: &str = "/apis/discovery.k8s.io/v1/endpointslices";

    let (settings, mut tasks) = (&shared.settings, JoinSet::new());
    let kinds =
        2 + usize::from(settings.endpoints) + usize::from(settings.pods) + 2 * usize::from(settings.multicluster);
    shared.unlisted.send_replace(kinds);
    let labels = settings.labels.as_ref().map(Selector::as_str);
    let resource = |path, labels: &[Option<&str>], fields| Resource {
        path,
        labels: labels.iter().flatten().copied().collect::<Vec<_>>().join(","),
        fields,
    };

    let namespaces = resource("/api/v1/namespaces", &[settings.namespace_labels.as_ref().map(Selector::as_str)], "");
    tasks.spawn(run::<Protobuf<api::Namespaces>>(shared.clone(), namespaces, |index| &mut index.namespaces));
    let services = resource("/api/v1/services", &[labels], "");
    tasks.spawn(run::<Protobuf<api::Services>>(shared.clone(), services, |index| &mut index.services[OWN]));
    if settings.endpoints {
        let slices = resource(SLICES, &[labels], "");
        tasks.spawn(run::<Protobuf<api::Slices>>(shared.clone(), slices, |index| &mut index.slices[OWN]));
    }
    if settings.pods {
        let pods = resource("/api/v1/pods", &[labels], RUNNING_PODS);
        tasks.spawn(run::<Protobuf<api::Pods>>(shared.clone(), pods, |index| &mut index.pods));
    }
    if settings.multicluster {
        let imports = resource("/apis/multicluster.x-k8s.io/v1alpha1/serviceimports", &[labels], "");
        tasks.spawn(run::<api::Imports>(shared.clone(), imports, |index| &mut index.services[IMPORTED]));
        let slices = resource(SLICES, &[labels, Some(api::ImportedSlices::SERVICE_LABEL)], "");
        tasks.spawn(run::<Protobuf<api::ImportedSlices>>(shared.clone(), slices, |index| &mut index.slices[IMPORTED]));
    }
    tasks
}

/// A collection of the API, and the selectors for the part of it that is wanted.
struct Resource {
    path: &'static str,
    labels: String,
    fields: &'static str,
}

impl Resource {
    fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// Parameters without a value are left out.
    fn target(&self, parameters: &[(&str, &str)]) -> String {
        let selectors = [("labelSelector", self.labels.as_str()), ("fieldSelector", self.fields)];
        let pairs = parameters.iter().chain(&selectors).filter(|(_, value)| !value.is_empty());
        format!("{}?{}", self.path, form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish())
    }
}

type Place<T> = fn(&mut Index) -> &mut Table<T>;

struct Watcher<F: Format> {
    shared: Arc<Shared>,
    resource: Resource,
    place: Place<F::Object>,
    table: Table<F::Object>,
    listed: bool,
    /// Where a watch can resume. Without it, a list comes first.
    version: Option<String>,
    /// In a row, since the last watch that worked.
    failures: u32,
}

async fn run<F: Format>(shared: Arc<Shared>, resource: Resource, place: Place<F::Object>) {
    let mut watcher =
        Watcher::<F> { shared, resource, place, table: Table::default(), listed: false, version: None, failures: 0 };
    loop {
        let Err(error) = watcher.follow().await;
        watcher.failures += 1;
        let expired = matches!(error, Error::Status { code: 410, .. });
        // One failure is a lost connection or an old token. After more the API was away, and may have come back from
        // a backup, where a resumed watch would stay silent. But a list would only add to the load of a busy one.
        let is_busy = matches!(error, Error::Status { code: 429, .. });
        if expired || (watcher.failures > 1 && !is_busy) {
            watcher.version = None;
        }
        if expired {
            info!("plugin/kubernetes: the watch of {} expired: listing again", watcher.resource.name());
        } else {
            warn!("plugin/kubernetes: cannot watch {}: {error}", watcher.resource.name());
        }
        let pause = FIRST_PAUSE.saturating_mul(2u32.saturating_pow(watcher.failures - 1)).min(LONGEST_PAUSE);
        sleep(pause.mul_f64(rand::random_range(0.5..=1.0))).await;
    }
}

impl<F: Format> Watcher<F> {
    /// Runs on fresh credentials and a fresh connection until something fails.
    async fn follow(&mut self) -> Result<std::convert::Infallible, Error> {
        let mut client = Client::new(&self.shared).await?;
        if self.version.is_none() {
            self.version = Some(self.list(&client).await?);
        }
        loop {
            let start = Instant::now();
            self.watch(&client).await?;
            sleep(STEADY.saturating_sub(start.elapsed())).await;
            if client.is_expiring() {
                client = Client::new(&self.shared).await?;
            }
        }
    }

    /// Builds a new table beside the one that is served, and swaps them once it is whole.
    async fn list(&mut self, client: &Client) -> Result<String, Error> {
        let mut table = Table::default();
        let mut add = |item: Item<F::Object>| _ = table.set(&item.namespace, &item.name, item.object);
        // Version 0 comes from the server's cache, which is cheapest, but may be older than what was served already.
        let mut target =
            self.resource.target(&[("limit", PAGE_SIZE), ("resourceVersion", if self.listed { "" } else { "0" })]);
        let version = loop {
            let mut body = client.list(&target, F::MEDIA_TYPE).await?;
            let page = F::list(&mut body, &self.shared.settings, &mut add).await?;
            if page.next.is_empty() {
                break page.version;
            }
            target = self.resource.target(&[("limit", PAGE_SIZE), ("continue", &page.next)]);
        };
        let old = std::mem::replace(&mut self.table, table);
        let first = !std::mem::replace(&mut self.listed, true);
        self.publish(first);
        // Outlive the queries that still read the old table, so that none of them has to free it.
        tokio::spawn(async move {
            sleep(STEADY).await;
            drop(old);
        });
        Ok(version)
    }

    async fn watch(&mut self, client: &Client) -> Result<(), Error> {
        let target = self.resource.target(&[
            ("watch", "true"),
            ("allowWatchBookmarks", "true"),
            ("resourceVersion", self.version.as_deref().unwrap_or_default()),
            ("timeoutSeconds", &WATCH_SECONDS.to_string()),
        ]);
        let mut body = client.get(&target, F::MEDIA_TYPE, WATCH_PATIENCE).await?;
        let start = Instant::now();
        loop {
            let event = F::event(&mut body, &self.shared.settings).await;
            if start.elapsed() >= STEADY {
                self.failures = 0;
            }
            self.version = Some(match event? {
                Some(Event::Changed(item)) => self.apply(item),
                Some(Event::Bookmark(version)) => version,
                None => return Ok(()),
            });
        }
    }

    fn apply(&mut self, Item { namespace, name, version, object, triggered }: Item<F::Object>) -> String {
        let service = object.as_ref().and_then(Object::owner);
        let headless = service.and_then(|service| {
            self.shared.index.load().service(Scope::Cluster, &namespace, service).map(|service| service.is_headless())
        });
        if self.table.set(&namespace, &name, object) {
            self.publish(false);
        }
        if let (Some(headless), Some(triggered)) = (headless, triggered) {
            self.shared.monitor.programmed(headless, triggered.elapsed().unwrap_or_default());
        }
        version
    }

    fn publish(&self, first_list: bool) {
        // The channel's lock also keeps the watchers from overwriting each other. Readers never take it.
        self.shared.unlisted.send_if_modified(|unlisted| {
            *unlisted -= usize::from(first_list);
            let mut index = Index::clone(&self.shared.index.load());
            *(self.place)(&mut index) = self.table.clone();
            index.synced = *unlisted == 0;
            index.serial = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() as u32;
            self.shared.index.store(Arc::new(index));
            first_list
        });
    }
}
