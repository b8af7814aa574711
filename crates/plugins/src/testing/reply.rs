//! A reply as text.

use doorstep_wire::{Answer, Flag, Options};
use hickory_proto::op::Message;
use hickory_proto::rr::Record;

#[derive(Debug)]
pub struct Reply {
    pub rcode: String,
    /// Such as `qr aa rd`.
    pub flags: String,
    /// Each as `NAME TTL CLASS TYPE DATA`.
    pub answer: Vec<String>,
    pub authority: Vec<String>,
    pub additional: Vec<String>,
    pub options: Options,
    pub bytes: Vec<u8>,
}

impl Reply {
    pub fn decode(bytes: Vec<u8>) -> Reply {
        let (message, ours) = (Message::from_vec(&bytes).expect("a valid reply"), Answer::parse(&bytes).unwrap());
        let text = |records: &[Record]| records.iter().map(Record::to_string).collect();
        let flags: Vec<_> =
            Flag::NAMED.iter().filter(|(_, flag)| ours.flags().has(*flag)).map(|(name, _)| *name).collect();
        Reply {
            rcode: ours.rcode().to_string(),
            flags: flags.join(" "),
            answer: text(&message.answers),
            authority: text(&message.authorities),
            additional: text(&message.additionals),
            options: ours.options,
            bytes,
        }
    }
}
