mod world;

use std::collections::HashMap;
use std::time::Duration;

use doorstep_wire::Rcode;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use world::{Server, World, ms};

use crate::{Failure, Policy, Settings};

fn over_tcp(server: Server) -> World {
    World::new(Settings { force_tcp: true, ..Settings::default() }, &[server], 1)
}

fn over_udp(server: Server) -> World {
    World::new(Settings::default(), &[server], 1)
}

#[test]
fn a_socket_serves_at_most_64_queries_or_one_second() {
    let mut world = over_udp(Server::default());
    world.trickle(1000, ms(0.1));
    world.trickle(50, ms(130.0));
    world.settle();
    for wire in &world.link().wires {
        assert!(wire.queries.len() <= 64 && wire.queries.iter().all(|(sent, _)| *sent - wire.opened < ms(1000.0)));
        assert!(wire.closed.unwrap() - wire.opened < ms(1010.0));
    }
    assert!(world.link().wires.len() < 25);
}

#[test]
fn identical_questions_share_one_exchange_up_to_a_cap() {
    let mut world = over_tcp(Server::default());
    world.trickle(3, ms(10.0));
    for _ in 0..1100 {
        world.ask("slow1000", 1);
        world.pass(ms(0.5));
    }
    world.settle();
    assert_eq!(world.sent("slow"), 2);
    assert_eq!(world.done.iter().filter(|lookup| lookup.result == Err(Failure::TooManyWaiters)).count(), 1100 - 1024);
}

#[test]
fn quick_names_in_a_batch_get_out_from_behind_slow_ones() {
    let mut world = over_tcp(Server::default());
    world.trickle(3, ms(10.0));
    for n in 0..200 {
        world.ask(if n % 20 == 0 { format!("slow1000-{n}") } else { format!("quick-b{n}") }, n);
    }
    world.settle();
    assert!(world.worst("quick") < ms(20.0), "{:?}", world.worst("quick"));
    assert!(world.worst("slow") < ms(1020.0));
}

#[test]
fn a_flood_of_slow_names_costs_another_client_nothing() {
    let mut world = over_tcp(Server::default());
    world.trickle(3, ms(10.0));
    for n in 0..3000 {
        world.ask(format!("slow1000-{n}"), 3);
        if n > 500 && n % 25 == 0 {
            world.ask(format!("victim-{n}"), 2);
        }
        world.pass(ms(0.4));
    }
    world.settle();
    assert!(world.worst("victim") < ms(1.5), "{:?}", world.worst("victim"));
}

#[test]
fn a_concurrent_upstream_takes_more_slow_names_than_there_are_connections() {
    let mut world = over_tcp(Server { is_serial: false, ..Server::default() });
    world.ask("slow50", 1);
    world.trickle(3, ms(10.0));
    for n in 0..2500 {
        world.ask(format!("slow1500-{n}"), 1);
        world.pass(ms(0.1));
    }
    world.settle();
    assert!(world.worst("slow") < ms(1600.0));
}

#[test]
fn a_resolver_behind_tls_that_looks_names_up_gets_few_connections_and_copies() {
    let mut world = over_udp(Server { has_tls: true, is_serial: false, round_trip: ms(10.0), ..Server::default() });
    for n in 0..3000 {
        world.ask(format!("slow{}-{n}", [0, 0, 60, 0, 150][n % 5]), (n % 7) as u8);
        world.pass(ms(1.0));
    }
    world.settle();
    let (connections, sent) = (world.link().wires.len(), world.sent("slow"));
    assert!(connections <= 16 && sent < 3150, "{connections}, {sent}");
    assert!(world.worst("slow0") < ms(50.0));
}

#[test]
fn an_upstream_that_stays_silent_gets_few_new_connections_and_is_used_once_it_answers() {
    let mut world = over_tcp(Server::default());
    world.trickle(3, ms(10.0));
    world.link().servers[0].is_silent = true;
    world.trickle(1250, ms(2.0));
    let before = world.link().wires.len();
    world.trickle(3000, ms(2.0));
    assert!(world.link().wires.len() - before <= 310, "{}", world.link().wires.len() - before);
    world.link().servers[0].is_silent = false;
    world.ask("after", 1);
    world.settle();
    assert!(world.worst("after") < ms(25.0));
}

#[test]
fn a_timeout_over_tls_names_tcp_whatever_the_client_used() {
    let mut world = over_udp(Server { has_tls: true, is_silent: true, ..Server::default() });
    world.ask("quick", 1);
    world.settle();
    assert!(matches!(world.done[0].result, Err(Failure::Timeout { stream: true, .. })));
}

#[test]
fn f6_a_silent_connection_is_left_for_another() {
    let mut world = over_tcp(Server { round_trip: ms(1.0), ..Server::default() });
    world.trickle(20, ms(10.0));
    world.link().wires.iter_mut().for_each(|wire| wire.is_dead = true);
    world.trickle(20, ms(10.0));
    world.settle();
    assert!(world.worst("quick") < ms(250.0));
}

#[test]
fn f7_a_slow_answer_after_many_quick_ones_is_delivered() {
    for mut world in [over_tcp(Server::default()), over_udp(Server::default())] {
        world.trickle(1000, ms(1.0));
        world.ask("slow1500", 1);
        world.ask("slow3500", 2);
        world.settle();
        assert!(world.worst("slow1500") < ms(1510.0) && world.worst("slow3500") < ms(3510.0));
        assert!(world.sent("slow1500") <= 3 && world.sent("slow3500") <= 3);
    }
}

#[test]
fn f8_busy_connections_retire_by_age() {
    let mut world = over_tcp(Server::default());
    world.trickle(2000, ms(100.0));
    world.settle();
    assert!(world.link().wires.iter().all(|wire| wire.closed.unwrap() - wire.opened <= Duration::from_secs(60)));
    assert!(world.worst("quick") < ms(2.0));
}

#[test]
fn f9_a_healthy_upstream_needs_few_connections_however_far_away() {
    for round_trip in [0.2, 5.0, 80.0, 300.0] {
        let mut world = over_tcp(Server { round_trip: ms(round_trip), ..Server::default() });
        world.trickle(4000, ms(5.0));
        world.settle();
        let connections = world.link().wires.len();
        assert!(connections <= 8 && world.sent("quick") < 4200, "{round_trip}: {connections}, {}", world.sent("quick"));
    }
}

#[test]
fn an_upstream_that_turns_slow_gets_no_storm() {
    for mut world in [over_tcp(Server::default()), over_udp(Server::default())] {
        world.trickle(1000, ms(2.0));
        world.link().servers[0].service_time = ms(300.0);
        world.trickle(2000, ms(2.0));
        world.settle();
        assert!(world.sent("quick") < 3000 + 200, "{}", world.sent("quick"));
        assert!(world.worst("quick") < ms(700.0));
    }
}

#[test]
fn lost_datagrams_are_resent_soon_from_a_new_port() {
    let mut world = over_udp(Server { loss: 0.02, ..Server::default() });
    world.trickle(5000, ms(1.0));
    world.pass(ms(5000.0));
    // One query in 16,000 loses all three of its copies.
    assert!(world.done.iter().filter(|lookup| lookup.result.is_err()).count() <= 2);
    assert!(world.done.iter().filter(|lookup| lookup.took < ms(50.0)).count() > 4950);
    for wire in &world.link().wires {
        assert!(
            wire.queries
                .iter()
                .enumerate()
                .all(|(at, (_, label))| wire.queries[..at].iter().all(|(_, other)| other != label))
        );
    }
}

#[test]
fn a_server_that_hangs_up_after_some_answers_costs_no_query() {
    for answers_per_connection in [1, 5, 128] {
        let mut world = over_tcp(Server { answers_per_connection, ..Server::default() });
        (0..300).for_each(|n| world.ask(format!("quick-{n}"), 1));
        world.settle();
        assert!(world.worst("quick") < ms(100.0));
    }
}

#[test]
fn sequential_waits_for_a_slow_first_upstream_but_not_for_a_dead_one() {
    let settings = Settings { policy: Policy::Sequential, ..Settings::default() };
    let mut world = World::new(settings, &[Server::default(), Server::default()], 1);
    world.trickle(10, ms(10.0));
    world.ask("slow1800", 1);
    world.pass(ms(3000.0));
    assert!(world.link().wires.iter().all(|wire| wire.upstream == 0));
    for (server, within) in [
        (Server { refuses: true, ..Server::default() }, 5.0),
        (Server { is_silent: true, ..Server::default() }, 2010.0),
    ] {
        world.link().servers[0] = server;
        world.trickle(1, ms(3000.0));
        let last = world.done.last().unwrap();
        assert!(last.result == Ok((1, Rcode::NOERROR)) && last.took < ms(within));
        assert!(world.engine.take_troubled().eq([0]));
    }
}

#[test]
fn other_policies_leave_a_silent_upstream_early() {
    let mut world = World::new(Settings::default(), &[Server::default(), Server::default()], 1);
    world.trickle(50, ms(10.0));
    world.link().servers[0].is_silent = true;
    world.trickle(500, ms(1.0));
    world.settle();
    assert!(world.worst("quick") < ms(50.0));
}

#[test]
fn failover_gives_the_last_reply_when_all_decline_or_the_rest_are_silent() {
    let declines = Server { rcode: Rcode::REFUSED, ..Server::default() };
    let settings = Settings { policy: Policy::Sequential, failover: vec![Rcode::REFUSED], ..Settings::default() };
    let silent = Server { is_silent: true, ..Server::default() };
    for (second, expected) in [
        (Server::default(), (1, Rcode::NOERROR)),
        (declines.clone(), (1, Rcode::REFUSED)),
        (silent, (0, Rcode::REFUSED)),
    ] {
        let mut world = World::new(settings.clone(), &[declines.clone(), second], 1);
        world.ask("quick", 1);
        world.settle();
        assert_eq!(world.done[0].result, Ok(expected));
    }
}

#[test]
fn in_any_weather_each_query_ends_in_time_with_at_most_three_sends_to_an_upstream() {
    for seed in 0..60 {
        let mut rng = StdRng::seed_from_u64(seed);
        let weather = |rng: &mut StdRng| Server {
            round_trip: ms([0.1, 2.0, 150.0][rng.random_range(0..3)]),
            loss: [0.0, 0.3][rng.random_range(0..2)],
            is_serial: rng.random(),
            has_tls: rng.random_bool(0.3),
            is_silent: rng.random_bool(0.2),
            refuses: rng.random_bool(0.2),
            rcode: [Rcode::NOERROR, Rcode::SERVFAIL][rng.random_range(0..2)],
            ..Server::default()
        };
        let servers: Vec<_> = (0..rng.random_range(1..4)).map(|_| weather(&mut rng)).collect();
        let settings = Settings {
            force_tcp: rng.random(),
            policy: [Policy::Random, Policy::RoundRobin, Policy::Sequential][rng.random_range(0..3)],
            failover: if rng.random() { vec![Rcode::SERVFAIL] } else { Vec::new() },
            max_idle_connections: [1, usize::MAX][rng.random_range(0..2)],
            max_age: ms([500.0, 60_000.0][rng.random_range(0..2)]),
            ..Settings::default()
        };
        let mut world = World::new(settings, &servers, seed);
        for n in 0..300 {
            world.ask(
                format!("slow{}-{n}", [0, 0, 0, 0, 30, 900, 9000][rng.random_range(0..7)]),
                rng.random_range(0..5),
            );
            if rng.random_bool(0.3) {
                world.pass(ms(rng.random_range(0.0..60.0)));
            }
            if rng.random_bool(0.01) {
                world.link().servers[rng.random_range(0..servers.len())] = weather(&mut rng);
            }
        }
        world.settle();
        assert!(world.done.iter().all(|lookup| lookup.took < ms(5010.0)), "seed {seed}");
        let mut sends = HashMap::<_, usize>::new();
        for wire in &world.link().wires {
            wire.queries.iter().for_each(|(_, label)| *sends.entry((wire.upstream, label)).or_default() += 1);
        }
        assert!(sends.values().all(|&count| count <= 3), "seed {seed}");
    }
}
