//! Reorders address records in place.

use std::net::IpAddr;

use smallvec::SmallVec;

use crate::record::Cursor;
use crate::{Answer, RecordRef};

/// A datagram of 512 bytes holds no more, so only long answers allocate.
const INLINE: usize = 32;

impl Answer {
    /// Has `arrange` reorder each run of two or more A or AAAA records of one name. It gets the run's first record, and
    /// each address with its TTL. Only those move, so every compression pointer stays right.
    pub fn arrange_addresses(&mut self, mut arrange: impl FnMut(&RecordRef<'_>, &mut [(IpAddr, u32)])) {
        let mut cursor = Cursor::new(&self.bytes, self.question_end);
        let mut addresses = SmallVec::<[_; INLINE]>::new();
        let mut places = SmallVec::<[_; INLINE]>::new();
        while let Ok(Some(first)) = cursor.next(&self.bytes) {
            let (mut last, mut ahead) = (first, cursor.clone());
            while let Some(address) = last.address() {
                addresses.push((address, last.ttl()));
                places.push((last.ttl_range().start as u16, last.end as u16));
                cursor = ahead.clone();
                match ahead.next(&self.bytes) {
                    Ok(Some(next)) if next.is_in_set_of(&last) => last = next,
                    _ => break,
                }
            }
            if addresses.len() > 1 {
                arrange(&first, &mut addresses);
            }
            for ((address, ttl), (ttl_at, end)) in addresses.drain(..).zip(places.drain(..)) {
                let tail = &mut self.bytes[ttl_at.into()..end.into()];
                tail[..4].copy_from_slice(&ttl.to_be_bytes());
                match address {
                    IpAddr::V4(v4) => tail[6..].copy_from_slice(&v4.octets()),
                    IpAddr::V6(v6) => tail[6..].copy_from_slice(&v6.octets()),
                }
            }
        }
    }
}
