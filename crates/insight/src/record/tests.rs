use std::net::IpAddr;

use doorstep_wire::{Query, Question, Rtype};

use super::*;
use crate::traffic::{Counts, Topic};

const WINDOW: Duration = Duration::from_secs(30);

/// A recorder on a clock of its own.
struct Bench {
    recorder: Recorder,
    now: Duration,
}

impl Bench {
    fn new() -> Bench {
        // Ahead of the real clock, so that each request can be given its time.
        Bench { recorder: Recorder::new(Instant::now() + Duration::from_secs(3600), 7), now: Duration::ZERO }
    }

    fn ask(&mut self, pod: u8, name: &str, rcode: Rcode, gap: Duration) {
        self.now += gap;
        let question = Question::new(name.parse().unwrap(), Rtype::A);
        let answer = Answer::new(&question, rcode);
        let mut request = Request::new(Query::new(question), ([10, 0, 0, pod], 4000).into());
        request.restart(self.recorder.epoch + self.now);
        self.recorder.record(&request, &answer);
    }

    fn read(&self, window: Duration) -> Traffic {
        self.recorder.worker.read(self.now, window)
    }
}

fn ranked(traffic: &Traffic, topic: Topic) -> Vec<(Option<IpAddr>, &str, Counts)> {
    traffic.ranked(topic).into_iter().map(|(subject, counts)| (subject.client, &*subject.name, counts)).collect()
}

#[test]
fn light_traffic_is_counted_exactly() {
    let mut bench = Bench::new();
    for turn in 0..900 {
        bench.ask(1 + u8::from(turn % 3 == 0), "a.example", Rcode::NOERROR, Duration::from_millis(2));
    }
    let traffic = bench.read(WINDOW);
    assert_eq!((traffic.totals.queries(), traffic.samples, &traffic.per_second[..]), (900, 900, &[499][..]));
    assert_eq!(ranked(&traffic, Topic::Clients).iter().map(|row| row.2[0]).collect::<Vec<_>>(), [600, 300]);
}

#[test]
fn f29_a_heavy_load_is_sampled_and_still_shows_the_noisy_pod_its_name_and_a_rare_failure() {
    let (mut bench, gap) = (Bench::new(), Duration::from_micros(30));
    for turn in 0..150_000 {
        match turn % 3 {
            0 => bench.ask(200, "busy.example", Rcode::NOERROR, gap),
            _ => bench.ask((turn % 109) as u8, &format!("n{turn}.example"), Rcode::NOERROR, gap),
        }
        if turn % 50_000 == 49_999 {
            bench.ask(1, "broken.example", Rcode::SERVFAIL, gap);
        }
    }
    let traffic = bench.read(WINDOW);
    assert_eq!(traffic.totals.queries(), 150_003);
    assert!(traffic.samples < 12_000, "{}", traffic.samples);
    let (noisy, is_a_third) = (Some([10, 0, 0, 200].into()), |counts: Counts| counts[0].abs_diff(50_000) < 4000);
    let (clients, names) = (ranked(&traffic, Topic::Clients), ranked(&traffic, Topic::ClientNames));
    assert!(clients[0].0 == noisy && is_a_third(clients[0].2), "{:?}", clients[0]);
    assert!((names[0].0, names[0].1) == (noisy, "busy.example.") && is_a_third(names[0].2), "{:?}", names[0]);
    assert_eq!((clients.len(), names.len()), (110, 256));
    assert_eq!(ranked(&traffic, Topic::Failed), [(None, "broken.example.", [3, 0, 0])]);

    bench.ask(7, "after.example", Rcode::NOERROR, Duration::from_secs(100));
    assert_eq!(ranked(&bench.read(WINDOW), Topic::Names), [(None, "after.example.", [1, 0, 0])]);
}

#[test]
fn traffic_leaves_the_window_also_while_the_server_is_idle() {
    let mut bench = Bench::new();
    bench.ask(1, "old.example", Rcode::NOERROR, Duration::from_secs(1));
    bench.ask(1, "new.example", Rcode::NOERROR, Duration::from_secs(44));
    let seen = |traffic: Traffic| (traffic.totals.queries(), ranked(&traffic, Topic::Names).len(), traffic.seconds);
    assert_eq!(seen(bench.read(WINDOW)), (1, 1, 35.0));
    assert_eq!(seen(bench.read(2 * WINDOW)), (2, 2, 45.0));
    bench.now += Duration::from_secs(70);
    assert_eq!(seen(bench.read(2 * WINDOW)), (0, 0, 65.0));
}
