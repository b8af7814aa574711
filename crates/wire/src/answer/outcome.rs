//! What an answer says about its question.

use crate::{Answer, Rcode, Rtype, Section};

/// Longer chains than resolvers follow count as leading nowhere, which bounds the work.
const MAX_ALIASES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Records of the asked type, for the name or at the end of its aliases.
    Data,
    /// The name has no such records, and an SOA says for how long.
    NoData,
    /// The name, or the end of its aliases, does not exist, and an SOA says for how long.
    NoName,
    /// NXDOMAIN without an SOA, which no cache may keep (RFC 2308, section 5).
    BareNoName,
    /// Aliases that end in neither data nor an SOA.
    Dangling,
    /// Only the name servers to ask instead.
    Delegation,
    /// NOERROR, and neither answers nor authorities.
    Empty,
    /// SERVFAIL or NOTIMP.
    ServerError,
    OtherError,
}

impl Answer {
    pub fn outcome(&self) -> Outcome {
        let authority_has = |rtype| self.section(Section::Authority).any(|record| record.rtype() == rtype);
        match self.rcode() {
            Rcode::NOERROR if self.has_data() => Outcome::Data,
            Rcode::NOERROR if authority_has(Rtype::SOA) => Outcome::NoData,
            Rcode::NOERROR if self.count(Section::Answer) > 0 => Outcome::Dangling,
            Rcode::NOERROR if authority_has(Rtype::NS) => Outcome::Delegation,
            Rcode::NOERROR => Outcome::Empty,
            Rcode::NXDOMAIN if authority_has(Rtype::SOA) => Outcome::NoName,
            Rcode::NXDOMAIN => Outcome::BareNoName,
            Rcode::SERVFAIL | Rcode::NOTIMP => Outcome::ServerError,
            _ => Outcome::OtherError,
        }
    }

    fn has_data(&self) -> bool {
        if self.count(Section::Answer) == 0 {
            return false;
        }
        let question = self.question();
        let mut name = question.name;
        for _ in 0..=MAX_ALIASES {
            let mut alias = None;
            for record in self.section(Section::Answer) {
                let is_asked = record.rtype() == question.rtype || question.rtype == Rtype::ANY;
                if (is_asked || record.rtype() == Rtype::CNAME) && record.name() == name {
                    if is_asked {
                        return true;
                    }
                    alias = record.target();
                }
            }
            let Some(target) = alias else { break };
            name = target;
        }
        false
    }
}
