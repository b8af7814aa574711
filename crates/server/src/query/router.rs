//! Picks the server block that takes a query.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use doorstep_wire::{Class, Name, Rtype};
use smallvec::SmallVec;

use crate::metrics::traffic::Traffic;
use crate::{Block, Link, ListenAddress, Request, TcpLimits, Zones};

/// One zone of one block on one listener.
pub struct Route {
    /// The listener as metrics name it: `dns://ADDRESS:PORT`.
    pub server: Arc<str>,
    pub zone: Name,
    pub block: Arc<Block>,
    pub(super) index: usize,
    pub(super) states: Box<[OnceLock<Box<dyn Any + Send + Sync>>]>,
}

impl Route {
    /// The block's view as metrics name it: empty if there is none.
    pub fn view(&self) -> &str {
        self.block.settings.view.as_ref().map_or("", |view| &view.name)
    }
}

/// All that one listener serves.
pub struct Router {
    server: Arc<str>,
    zones: Zones,
    /// For each of `zones`, its routes in the order written.
    by_zone: Vec<SmallVec<[usize; 2]>>,
    routes: Vec<Route>,
    any_class: bool,
    pub(crate) tcp: TcpLimits,
    pub(crate) sockets: usize,
    unrouted: OnceLock<Traffic>,
}

impl Router {
    pub(crate) fn new(address: ListenAddress) -> Router {
        let (zones, by_zone, routes, tcp, unrouted) = Default::default();
        Router {
            server: format!("dns://{address}").into(),
            zones,
            by_zone,
            routes,
            any_class: false,
            tcp,
            sockets: 1,
            unrouted,
        }
    }

    pub(crate) fn add(&mut self, zone: &Name, block: &Arc<Block>) {
        let (index, position) = (self.routes.len(), self.zones.insert(zone.clone()));
        self.by_zone.resize_with(self.zones.as_slice().len(), SmallVec::new);
        self.by_zone[position].push(index);
        let states = block.chain.iter().map(|_| OnceLock::new()).collect();
        self.routes.push(Route {
            server: self.server.clone(),
            zone: zone.clone(),
            block: block.clone(),
            index,
            states,
        });

        let (settings, earlier) = (&block.settings, self.tcp);
        self.any_class |= settings.any_class;
        self.sockets = self.sockets.max(settings.sockets.unwrap_or(1));
        self.tcp = TcpLimits {
            read: settings.tcp.read.or(earlier.read),
            write: settings.tcp.write.or(earlier.write),
            idle: settings.tcp.idle.or(earlier.idle),
            max_queries: settings.tcp.max_queries.or(earlier.max_queries),
        };
    }

    pub fn routes(&self) -> &[Route] {
        &self.routes
    }

    /// The head of the chain that takes the request: that of the longest zone whose view, if any, accepts it.
    #[inline]
    pub fn route<'a>(self: &'a Arc<Self>, request: &Request) -> Option<Link<'a>> {
        let question = &request.query.question;
        if question.class != Class::IN && !self.any_class {
            return None;
        }
        let mut own_zone = None;
        for position in self.zones.positions_of(&question.name) {
            let mut links = self.by_zone[position].iter().map(|&index| Link::new(self, &self.routes[index]));
            let accepts = |link: &Link<'_>| {
                link.route().block.settings.view.as_ref().is_none_or(|view| (view.filter)(request, *link))
            };
            match links.find(accepts) {
                // DS records live in the parent zone (RFC 4035, section 3.1.4.1).
                Some(link) if question.rtype == Rtype::DS && link.route().zone == question.name => {
                    own_zone = Some(link)
                }
                Some(link) => return Some(link).filter(|link| !link.route().block.chain.is_empty()),
                None => {}
            }
        }
        own_zone
    }

    /// Counts the queries that no block takes.
    pub(crate) fn unrouted(&self) -> &Traffic {
        self.unrouted.get_or_init(|| Traffic::new(&self.server, "dropped", "", 0))
    }
}
