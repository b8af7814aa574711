//! All listening sockets, by address. They outlive the configuration that opened them.

use std::collections::BTreeMap;
use std::io;
use std::net::{SocketAddr, TcpListener, UdpSocket};
use std::os::fd::AsFd;
use std::rc::Rc;
use std::sync::Arc;

use arc_swap::ArcSwap;
use tokio::sync::watch;
use tokio::task::spawn_local;

use super::{Failure, Server};
use crate::net::socket::Inherited;
use crate::net::tcp::Migrant;
use crate::net::{self, Heir, Routing};
use crate::{Config, ListenAddress, Router};

/// Dropping a listener stops it.
#[derive(Default)]
pub(super) struct Listeners {
    dns: BTreeMap<ListenAddress, DnsListener>,
    http: BTreeMap<ListenAddress, Serving<Arc<TcpListener>>>,
    /// Another process has the sockets too, and may be reading them.
    are_lent: bool,
}

struct DnsListener {
    routing: Routing,
    /// Several with `multisocket`.
    pairs: Vec<Serving<Pair>>,
}

#[derive(Clone)]
struct Pair {
    udp: Arc<UdpSocket>,
    tcp: Arc<TcpListener>,
}

struct Serving<Sockets> {
    sockets: Sockets,
    stop: watch::Sender<Option<Heir>>,
}

/// What a configuration needs: its routers, and the sockets that are not open yet.
pub(super) struct Plan {
    dns: BTreeMap<ListenAddress, (Arc<Router>, Vec<Pair>)>,
    http: BTreeMap<ListenAddress, Option<Arc<TcpListener>>>,
    /// The predecessor's sockets that it has no use for.
    spare: Vec<UdpSocket>,
}

impl Listeners {
    /// Opens the new sockets, which is the part that can fail, and touches nothing that runs.
    pub fn plan(&self, config: &Config, mut inherited: Inherited) -> Result<Plan, Failure> {
        let mut plan = Plan { dns: BTreeMap::new(), http: BTreeMap::new(), spare: Vec::new() };
        let mut routers = config.routers();
        for (address, key) in config.blocks.iter().flat_map(|block| block.listeners()) {
            let Some(router) = routers.remove(&address) else { continue };
            let open = self.dns.get(&address).map_or(0, |listener| listener.pairs.len());
            let bind = |_| Ok(Pair { udp: inherited.udp(address)?.into(), tcp: inherited.tcp(address)?.into() });
            let pairs = (open..router.sockets).map(bind).collect::<io::Result<_>>();
            plan.dns
                .insert(address, (router, pairs.map_err(|error| Failure::cannot_listen(address, &key.span, &error))?));
        }
        for endpoint in config.endpoints() {
            let address = endpoint.address;
            if let std::collections::btree_map::Entry::Vacant(vacant) = plan.http.entry(address) {
                let socket =
                    (!self.http.contains_key(&address)).then(|| inherited.tcp(address).map(Arc::new)).transpose();
                vacant.insert(socket.map_err(|error| Failure::cannot_listen(address, &endpoint.span, &error))?);
            }
        }
        Ok(Plan { spare: inherited.into_udp(), ..plan })
    }

    pub fn switch(&mut self, plan: Plan, server: &Rc<Server>) -> Result<(), Failure> {
        let unplanned = self.dns.extract_if(.., |address, _| !plan.dns.contains_key(address));
        let mut leaving: Vec<_> = unplanned.flat_map(|(_, listener)| listener.pairs).collect();
        self.http.retain(|address, _| plan.http.contains_key(address));
        for (address, socket) in plan.http {
            self.http.extend(socket.map(|socket| (address, serve_http(address, socket, server))));
        }
        for (address, (router, pairs)) in plan.dns {
            let new = || DnsListener { routing: Arc::new(ArcSwap::new(router.clone())), pairs: Vec::new() };
            let listener = self.dns.entry(address).or_insert_with(new);
            leaving.extend(listener.pairs.drain(router.sockets.min(listener.pairs.len())..));
            listener.routing.store(router);
            for pair in pairs {
                let serving = serve_dns(listener.pairs.len(), pair, &listener.routing);
                listener.pairs.push(serving.map_err(Failure::NoThread)?);
            }
        }
        let is_replaced = |socket: &UdpSocket| socket.local_addr().is_ok_and(|local| self.listener_at(local).is_some());
        let own = leaving.iter().map(|pair| &*pair.sockets.udp).filter(|socket| !self.are_lent || is_replaced(socket));
        own.chain(plan.spare.iter().filter(|socket| is_replaced(socket))).for_each(divert);
        Ok(())
    }

    /// Stops, and leaves new queries to any other server on the same ports.
    pub fn close(self) {
        self.pairs().filter(|_| !self.are_lent).for_each(|pair| divert(&pair.sockets.udp));
    }

    fn pairs(&self) -> impl Iterator<Item = &Serving<Pair>> {
        self.dns.values().flat_map(|listener| &listener.pairs)
    }

    /// The listener that the kernel would choose for what is sent to `local`.
    fn listener_at(&self, local: SocketAddr) -> Option<&DnsListener> {
        let on_port = || self.dns.iter().filter(|(address, _)| address.port() == local.port());
        on_port()
            .find(|(address, _)| address.specific().is_some_and(|host| host.ip() == local.ip().to_canonical()))
            .or_else(|| on_port().find(|(address, _)| address.specific().is_none()))
            .map(|(_, listener)| listener)
    }

    pub fn lend(&mut self) -> Vec<Arc<dyn AsFd>> {
        self.are_lent = true;
        let pairs = self.pairs().map(|pair| pair.sockets.clone());
        let http = self.http.values().map(|listener| listener.sockets.clone() as _);
        pairs.flat_map(|Pair { udp, tcp }| [udp as Arc<dyn AsFd>, tcp]).chain(http).collect()
    }

    /// Stops, and sends each open DNS connection to `heir` once it is owed no answer.
    pub fn bequeath(self, heir: Option<Heir>) {
        for pair in self.pairs() {
            pair.stop.send_replace(heir.clone());
        }
    }

    /// Serves a connection as if the listener of its address had accepted it. With no such listener it closes.
    pub fn adopt(&self, migrant: Migrant) -> Option<()> {
        let listener = self.listener_at(migrant.stream.local_addr().ok()?)?;
        let index = rand::random_range(0..listener.pairs.len());
        let (routing, stop) = (listener.routing.clone(), listener.pairs[index].stop.subscribe());
        // It fails only if the client has gone meanwhile.
        net::run_on_worker(index, move || drop(net::tcp::adopt(migrant, routing, stop))).ok()
    }
}

/// A socket that is no longer read stays open for the replies that are owed on it, here or in the predecessor.
/// Connected, it leaves new queries to the other sockets on its port.
fn divert(socket: &UdpSocket) {
    let _ = socket.local_addr().and_then(|local| socket.connect(local));
}

fn serve_dns(index: usize, pair: Pair, routing: &Routing) -> io::Result<Serving<Pair>> {
    let (sender, stop) = watch::channel(None);
    let (Pair { udp, tcp }, routing) = (pair.clone(), routing.clone());
    net::run_on_worker(index, move || {
        spawn_listener(net::udp::serve(udp, routing.clone(), stop.clone()));
        spawn_listener(net::tcp::serve(tcp, routing, stop));
    })?;
    Ok(Serving { sockets: pair, stop: sender })
}

fn serve_http(address: ListenAddress, socket: Arc<TcpListener>, server: &Rc<Server>) -> Serving<Arc<TcpListener>> {
    let ((sender, stop), server) = (watch::channel(None), server.clone());
    spawn_listener(net::http::serve(socket.clone(), move |path| server.page(address, path), stop));
    Serving { sockets: socket, stop: sender }
}

fn spawn_listener(serving: impl Future<Output = io::Result<()>> + 'static) {
    spawn_local(async { serving.await.unwrap_or_else(|error| log::error!("a listener failed: {error}")) });
}
