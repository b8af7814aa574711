//! Asks over UDP and TCP. Nothing is ever sent again, so a lost query fails its test.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{IpAddr, SocketAddr, TcpStream, UdpSocket};

use socket2::{Domain, Socket, Type};

use super::{Message, MessageExt, PATIENCE, own_address};

/// A client on either transport.
pub trait Asker {
    fn send(&self, query: &Message);

    #[track_caller]
    fn receive_bytes(&self) -> Vec<u8>;

    #[track_caller]
    fn receive(&self) -> Message {
        Message::from_vec(&self.receive_bytes()).unwrap()
    }

    #[track_caller]
    fn ask(&self, query: &Message) -> Message {
        self.send(query);
        let reply = self.receive();
        assert_eq!((reply.metadata.id, &reply.queries), (query.metadata.id, &query.queries));
        reply
    }
}

/// A pod with an address of its own.
pub struct Client(UdpSocket);

impl Client {
    pub fn new(server: SocketAddr) -> Client {
        let socket = UdpSocket::bind((own_address(), 0)).unwrap();
        socket.connect(server).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        Client(socket)
    }

    pub fn address(&self) -> IpAddr {
        self.0.local_addr().unwrap().ip()
    }

    pub fn send_bytes(&self, bytes: &[u8]) {
        self.0.send(bytes).unwrap();
    }

    /// A connection from this client's address.
    pub fn connect(&self) -> Connection {
        let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
        socket.bind(&SocketAddr::new(self.address(), 0).into()).unwrap();
        socket.connect(&self.0.peer_addr().unwrap().into()).unwrap();
        socket.set_tcp_nodelay(true).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        Connection(socket.into())
    }
}

impl Asker for Client {
    fn send(&self, query: &Message) {
        self.send_bytes(&query.bytes());
    }

    fn receive_bytes(&self) -> Vec<u8> {
        receive(&self.0).expect("a reply").0
    }
}

pub struct Connection(pub TcpStream);

impl Connection {
    /// Sends them in one write.
    pub fn send_together(&self, queries: impl IntoIterator<Item = Message>) {
        let mut bytes = Vec::new();
        queries.into_iter().for_each(|query| write_frame(&mut bytes, &query.bytes()).unwrap());
        (&self.0).write_all(&bytes).unwrap();
    }

    pub fn send_bytes(&self, bytes: &[u8]) -> io::Result<()> {
        write_frame(&self.0, bytes)
    }

    /// Reads until the server closes the connection. False if it does not.
    pub fn gets_closed(&self) -> bool {
        io::copy(&mut &self.0, &mut io::sink()).err().is_none_or(|error| error.kind() == ErrorKind::ConnectionReset)
    }
}

impl Asker for Connection {
    fn send(&self, query: &Message) {
        self.send_bytes(&query.bytes()).unwrap();
    }

    fn receive_bytes(&self) -> Vec<u8> {
        read_frame(&self.0).expect("a reply")
    }
}

/// With a timeout set, the call is not restarted after a signal, such as that of a child's end.
pub(super) fn receive(socket: &UdpSocket) -> io::Result<(Vec<u8>, SocketAddr)> {
    let mut buffer = [0; 1 << 16];
    loop {
        match socket.recv_from(&mut buffer) {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            received => return received.map(|(length, peer)| (buffer[..length].to_vec(), peer)),
        }
    }
}

pub(super) fn read_frame(mut stream: &TcpStream) -> io::Result<Vec<u8>> {
    let mut length = [0; 2];
    stream.read_exact(&mut length)?;
    let mut message = vec![0; u16::from_be_bytes(length).into()];
    stream.read_exact(&mut message).map(|()| message)
}

pub(super) fn write_frame(mut stream: impl Write, message: &[u8]) -> io::Result<()> {
    stream.write_all(&[&u16::try_from(message.len()).unwrap().to_be_bytes(), message].concat())
}
