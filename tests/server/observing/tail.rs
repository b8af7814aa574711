use super::*;

#[test]
fn filters_combine_and_a_line_says_who_answered() {
    let upstream = Upstream::concurrent(|asked| match &*asked.name {
        "gone.shop.test" => denial(&asked.query, ResponseCode::NXDomain).into(),
        _ => Reaction::right(asked),
    });
    let server = serve(&format!("cache\n{}", upstream.forward("")));
    let (pod, other) = (server.client(), server.client());
    let mut of_pod = at(&server, &format!("tail --json --client {} --name SHOP.test", pod.address())).watch();
    let mut denials = at(&server, "tail --rcode nxdomain,SERVFAIL").watch();
    pod.ask(&a("www.shop.test"));
    other.ask(&a("www.shop.test"));
    pod.ask(&a("workshop.test"));
    pod.connect().ask(&a("www.shop.test"));
    other.ask(&a("gone.shop.test"));

    let fields = "name type transport rcode answered_by upstream";
    assert_eq!(pick(&of_pod.json(), fields), format!("www.shop.test. A udp NOERROR forward {}", upstream.address));
    assert_eq!(pick(&of_pod.json(), fields), "www.shop.test. A tcp NOERROR cache null");
    let line = denials.line();
    assert!(
        line.contains(&format!("{}  udp  NXDOMAIN", other.address())) && line.ends_with(" gone.shop.test."),
        "{line}"
    );
}

#[test]
fn a_reader_that_stalls_loses_lines_and_no_query() {
    const QUERIES: u64 = 12_000;
    let server = serve("whoami");
    let (pod, mut tail) = (server.client().connect(), at(&server, "tail --json").watch());
    for _ in 0..QUERIES / 100 {
        pod.send_together((0..100).map(|_| a("www.test")));
        (0..100).for_each(|_| drop(pod.receive_bytes()));
    }
    // Each query is either shown or owned up to.
    let (counts, counted) = std::sync::mpsc::channel();
    let (lines, shown) = (tail.lines.take().unwrap(), counts.clone());
    std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|_| shown.send(1)));
    std::thread::scope(|scope| {
        let notes = tail.notes.by_ref().map_while(Result::ok);
        let losses = scope.spawn(move || {
            let lost = notes.map(|note| note.split(' ').next().unwrap().parse::<u64>().unwrap());
            lost.inspect(|&lost| counts.send(lost).unwrap()).sum::<u64>()
        });
        let mut total = 0;
        while let Some(count) = (total < QUERIES).then(|| counted.recv_timeout(PATIENCE).ok()).flatten() {
            total += count;
        }
        tail.process.kill().unwrap();
        assert!(total == QUERIES && losses.join().unwrap() > 0, "{total}");
    });
}

#[test]
fn a_closed_pipe_ends_it_quietly_and_a_stopped_server_does_not() {
    let server = serve("whoami");
    let (mut closed, mut orphan) = (at(&server, "tail").watch(), at(&server, "tail --name other").watch());
    closed.lines = None;
    eventually("tail ends", || (server.ask(&a("www.test")), closed.process.try_wait().unwrap()).1.is_some());
    assert!(closed.process.wait().unwrap().success() && closed.notes.next().is_none());
    drop(server);
    assert_eq!(orphan.note(), "error: the server closed the connection");
    assert_eq!(orphan.process.wait().unwrap().code(), Some(1));
}
