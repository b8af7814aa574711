//! The names that stand for addresses.

use std::net::{IpAddr, Ipv4Addr};

use super::Name;

impl Name {
    /// The name under `in-addr.arpa` or `ip6.arpa` that stands for an address.
    pub fn reverse(address: IpAddr) -> Name {
        let text = match address {
            IpAddr::V4(v4) => format!("{}.in-addr.arpa", Ipv4Addr::from_bits(v4.to_bits().swap_bytes())),
            IpAddr::V6(v6) => {
                format!("{:032x}", v6.to_bits()).chars().rev().flat_map(|c| [c, '.']).collect::<String>() + "ip6.arpa"
            }
        };
        text.parse().expect("digits and dots make a name")
    }

    /// The address that a whole reverse name stands for.
    pub fn reverse_address(&self) -> Option<IpAddr> {
        if let Some(digits) = self.0.strip_suffix(b"\x03ip6\x04arpa\0").filter(|digits| digits.len() == 64) {
            let nibble = |pair: &[u8]| char::from(pair[1]).to_digit(16).filter(|_| pair[0] == 1);
            let bits = digits.rchunks(2).try_fold(0, |bits, pair| Some(bits << 4 | u128::from(nibble(pair)?)))?;
            return Some(IpAddr::V6(bits.into()));
        }
        let mut labels = self.labels();
        let mut octets = [0; 4];
        for octet in octets.iter_mut().rev() {
            let label = labels.next().filter(|label| matches!(label, [b'1'..=b'9', ..] | [b'0']))?;
            *octet = str::from_utf8(label).ok()?.parse().ok()?;
        }
        labels.eq([b"in-addr".as_slice(), b"arpa"]).then(|| octets.into())
    }
}
