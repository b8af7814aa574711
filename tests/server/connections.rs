//! TCP clients and scrapers, good and bad. None of them may hold up another.

use std::io::Write;
use std::net::Shutdown;

use crate::support::*;

const SHED: &str = "doorstep_shed_connections_total";
/// Keeps a slow machine from closing the connections that a test means to hold.
const NO_TIMEOUTS: &str = "timeouts {\nread 10m\nidle 10m\n}";

#[test]
fn pipelined_queries_are_answered_as_each_is_ready_even_after_a_half_close() {
    let (upstream, gate) = Upstream::gated();
    let server = Doorstep::serve(&upstream.forward("prefer_udp\nread_timeout 30s"));
    let connection = server.client().connect();
    connection.send_together([a("slow.test").id(1), a("quick.test").id(2)]);
    connection.0.shutdown(Shutdown::Write).unwrap();
    assert_eq!(connection.receive().metadata.id, 2);
    gate.open();
    assert_eq!(connection.receive().metadata.id, 1);
    assert!(connection.gets_closed());
}

#[test]
fn a_long_pipeline_is_answered_in_full() {
    let upstream = Upstream::healthy();
    let server = Doorstep::serve(&format!("cache\n{}", upstream.forward("")));
    let connection = server.client().connect();
    std::thread::scope(|scope| {
        scope.spawn(|| connection.send_together((0..3000).map(|id| a(&format!("name{}.test", id % 1000)).id(id))));
        let mut ids: Vec<_> =
            (0..3000).map(|_| connection.receive()).filter(Message::is_right).map(|reply| reply.metadata.id).collect();
        ids.sort_unstable();
        assert!(ids.into_iter().eq(0..3000));
    });
}

#[test]
fn a_query_may_arrive_a_byte_at_a_time() {
    let server = Doorstep::serve(&format!("{NO_TIMEOUTS}\nwhoami"));
    let (mut connection, bytes) = (server.client().connect(), a("example.org").bytes());
    for byte in [&[0, bytes.len() as u8], &bytes[..]].concat() {
        connection.0.write_all(&[byte]).unwrap();
        sleep_ms(1);
    }
    assert_eq!(connection.receive().rcode(), ResponseCode::NoError);
}

#[test]
fn idle_and_trickling_clients_are_cut_off_by_default_and_hold_up_nobody() {
    let server = Doorstep::serve("whoami");
    let client = server.client();
    let (idle, mut trickling): (Vec<_>, _) = ((0..200).map(|_| client.connect()).collect(), client.connect());
    eventually("the trickle is cut off", || {
        assert_eq!(client.ask(&a("example.org")).rcode(), ResponseCode::NoError);
        assert_eq!(client.connect().ask(&a("example.org")).rcode(), ResponseCode::NoError);
        // The first two bytes announce 65,535 more.
        trickling.0.write_all(&[0xff]).is_err()
    });
    assert!(idle.iter().all(Connection::gets_closed));
}

#[test]
fn a_client_that_does_not_read_is_cut_off_and_costs_little() {
    let upstream = Upstream::serial(|asked| long_answer(&asked.query, 250).into());
    let server = Doorstep::serve(&format!("timeouts {{\nwrite 1s\nidle 10m\n}}\ncache\n{}", upstream.forward("")));
    let (client, long) = (server.client(), query("long.test", RecordType::TXT));
    assert_eq!(client.connect().ask(&long).answers.len(), 1);
    let before = server.memory("VmHWM");

    let deaf = client.connect();
    deaf.send_together(vec![long.clone(); 1000]);
    eventually("it is cut off", || {
        assert_eq!(client.connect().ask(&long).answers.len(), 1);
        deaf.send_bytes(&long.bytes()).is_err()
    });
    assert!(server.memory("VmHWM") < before + (4 << 20), "its answers would take 60 MB");
}

#[test]
fn one_address_cannot_take_all_connections() {
    let server = Launch::new(&block(".", &format!("{NO_TIMEOUTS}\nwhoami"))).args("-memory 2Mi").start();
    let hog = server.client();
    let held: Vec<_> = (0..120).map(|_| hog.connect()).collect();
    assert!(held[119].gets_closed());
    assert!(server.metric(&format!("{SHED} reason=\"fair_share\"")) >= 1.0);
    assert_eq!(held[0].ask(&a("example.org")).rcode(), ResponseCode::NoError);
    assert_eq!(server.client().connect().ask(&a("example.org")).rcode(), ResponseCode::NoError);
}

#[test]
fn clients_and_scrapers_cannot_use_up_a_low_limit_of_descriptors() {
    let upstream = Upstream::healthy();
    let corefile = block("tcp", &format!("{NO_TIMEOUTS}\n{}", upstream.forward("force_tcp")))
        + &block("udp", &upstream.forward(""));
    let server = Launch::new(&corefile).descriptors(64).start();
    let _clients: Vec<_> = (0..100).map(|_| server.client().connect()).collect();
    let _scrapers: Vec<_> = (0..100).map(|_| Http::connect(server.http)).collect();
    eventually("connections are turned away", || server.metric(SHED) >= 50.0);
    for number in 0..100 {
        assert!(["udp", "tcp"].iter().all(|zone| server.ask(&a(&format!("name{number}.{zone}"))).is_right()));
    }
    server.reload(&corefile);
    assert_eq!(server.metric("coredns_reload_failed_total"), 0.0);
}

#[test]
fn a_silent_upstream_cannot_use_up_a_low_limit_of_descriptors() {
    let (silent, healthy) = (Upstream::silent(), Upstream::healthy());
    let corefile = block("udp", &silent.forward("read_timeout 30s"))
        + &block("tcp", &silent.forward("force_tcp\nread_timeout 30s"))
        + &block("healthy", &healthy.forward(""));
    let server = Launch::new(&corefile).descriptors(64).start();
    let (flooder, victim) = (server.client(), server.client());
    for number in 0..2800 {
        flooder.send(&a(&format!("name{number}.{}", if number % 10 == 0 { "tcp" } else { "udp" })));
        if number % 20 == 0 {
            assert!(victim.ask(&a(&format!("name{number}.healthy"))).is_right());
            sleep_ms(10);
        }
    }
    assert!(victim.connect().ask(&a("tcp.healthy")).is_right());
    assert_eq!(server.get("/metrics").0, 200);
}

#[test]
fn slow_scrapers_hold_up_neither_queries_nor_probes() {
    let server = Doorstep::serve("health {$HTTP}\nwhoami");
    let before = server.descriptors();
    let mut scrapers: Vec<_> = (0..100).map(|_| Http::connect(server.http)).collect();
    scrapers[98].write("GET /metrics HTTP/1.1\r\nHo");
    // It asks for far more than a socket holds, and reads none of it.
    scrapers[99].write(&"GET /metrics HTTP/1.1\r\nHost: doorstep\r\n\r\n".repeat(1000));
    for _ in 0..20 {
        assert_eq!(server.ask(&a("example.org")).rcode(), ResponseCode::NoError);
        assert_eq!(server.get("/health").0, 200);
    }
    assert!(server.descriptors() < before + 40);
}
