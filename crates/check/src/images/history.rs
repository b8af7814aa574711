//! What each release of CoreDNS and node-cache has. From their sources at each tag: `plugin.cfg`, each plugin's
//! `setup.go`, and node-cache's `go.mod` and `cmd/node-cache/main.go`.

use crate::Version as V;

/// What CoreDNS had by this release counts as always there.
pub const OLDEST_COREDNS: V = V(1, 10, 0);
pub const NEWEST_COREDNS: V = V(1, 14, 7);
/// What is in CoreDNS's source, but in no release yet.
pub const UNRELEASED: V = V(1, 14, 8);
pub const NEWEST_NODE_CACHE: V = V(1, 26, 8);

/// The plugins of the newest CoreDNS, in the order that a query meets them.
pub const PLUGINS: &str = "root metadata geoip cancel proxyproto quic grpc_server https https3 timeouts multisocket \
    reload nsid bufsize bind debug trace ready health pprof shed prometheus errors log dnstap local dns64 any chaos \
    loadbalance tsig rewrite autopath acl cache header dnssec tls minimal template transfer hosts route53 azure \
    clouddns k8s_external kubernetes file auto secondary etcd loop forward grpc erratic whoami on sign view nomad";

/// Releases before the given one had the first plugin just in front of the second. The newest change comes first.
pub const MOVES: [(V, &str, &str); 3] =
    [(V(1, 14, 7), "cache", "rewrite"), (V(1, 14, 7), "autopath", "minimal"), (V(1, 14, 2), "acl", "any")];

pub const NEWER_PLUGINS: [(&str, V); 9] = [
    ("timeouts", V(1, 10, 1)),
    ("multisocket", V(1, 12, 0)),
    ("quic", V(1, 12, 2)),
    ("nomad", V(1, 13, 0)),
    ("grpc_server", V(1, 14, 0)),
    ("https", V(1, 14, 0)),
    ("https3", V(1, 14, 0)),
    ("proxyproto", V(1, 14, 3)),
    ("shed", V(1, 14, 7)),
];

/// The schemes of a zone, besides `dns://`.
pub const SCHEMES: [(&str, V); 5] = [
    ("tls", OLDEST_COREDNS),
    ("grpc", OLDEST_COREDNS),
    ("https", OLDEST_COREDNS),
    ("quic", V(1, 11, 0)),
    ("https3", V(1, 13, 2)),
];

/// By directive, the options that came later than it.
pub const NEWER_OPTIONS: [(&str, &str, V); 33] = [
    ("acl", "drop", V(1, 10, 1)),
    ("cache", "keepttl", V(1, 10, 1)),
    ("cache", "serve_stale_policy", V(1, 14, 7)),
    ("file", "fallthrough", V(1, 12, 2)),
    ("file", "reload_by_mtime", V(1, 14, 4)),
    ("forward", "next", V(1, 11, 4)),
    ("forward", "failfast_all_unhealthy_upstreams", V(1, 12, 1)),
    ("forward", "failover", V(1, 13, 0)),
    ("forward", "max_connect_attempts", V(1, 13, 2)),
    ("forward", "max_idle_conns", V(1, 14, 1)),
    ("forward", "max_age", V(1, 14, 3)),
    ("forward", "next_on_nodata", V(1, 14, 4)),
    ("forward", "resolver", V(1, 14, 4)),
    ("forward", "doh_method", V(1, 14, 5)),
    ("forward", "read_timeout", V(1, 14, 5)),
    ("forward", "source_address", V(1, 14, 6)),
    ("hosts", "fallthrough_unsupported", V(1, 14, 7)),
    ("k8s_external", "fallthrough", V(1, 11, 0)),
    ("kubernetes", "multicluster", V(1, 12, 2)),
    ("kubernetes", "startup_timeout", V(1, 12, 3)),
    ("kubernetes", "apiserver_burst", V(1, 14, 0)),
    ("kubernetes", "apiserver_max_inflight", V(1, 14, 0)),
    ("kubernetes", "apiserver_qps", V(1, 14, 0)),
    ("kubernetes", "zonal", V(1, 14, 7)),
    ("loadbalance", "prefer", V(1, 12, 4)),
    ("local", "localhost_prefix", V(1, 14, 5)),
    ("prometheus", "runtime_metrics", V(1, 14, 3)),
    ("prometheus", "tls", V(1, 14, 3)),
    ("ready", "monitor", V(1, 12, 2)),
    ("template", "ederror", V(1, 10, 1)),
    ("template", "expr", UNRELEASED),
    ("template", "var", UNRELEASED),
    ("timeouts", "maxtcpqueries", V(1, 14, 7)),
];

/// The first release of node-cache with each plugin.
pub const NODE_CACHE_PLUGINS: [(&str, V); 9] = [
    ("bind cache errors forward health log loop prometheus reload", V(1, 15, 0)),
    ("debug", V(1, 15, 6)),
    ("pprof", V(1, 15, 8)),
    ("loadbalance whoami", V(1, 15, 10)),
    ("template", V(1, 15, 13)),
    ("hosts rewrite trace", V(1, 17, 0)),
    ("dns64", V(1, 21, 3)),
    ("bufsize", V(1, 22, 7)),
    ("timeouts", V(1, 26, 8)),
];

/// From each release of node-cache on, the CoreDNS inside it. The last line is its source after the newest release.
pub const EMBEDDED_COREDNS: [(V, V); 7] = [
    (V(0, 0, 0), V(1, 7, 0)),
    (V(1, 22, 14), V(1, 10, 0)),
    (V(1, 24, 0), V(1, 11, 3)),
    (V(1, 26, 5), V(1, 12, 2)),
    (V(1, 26, 6), V(1, 13, 1)),
    (V(1, 26, 8), V(1, 13, 2)),
    (V(1, 26, 9), V(1, 14, 4)),
];
