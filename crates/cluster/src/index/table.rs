//! All objects of one kind, found by name, by address or by the Service that they belong to.

use std::net::IpAddr;
use std::ops::RangeInclusive;
use std::sync::Arc;

use ahash::RandomState;

use super::sorted::SortedMap;

pub trait Object: PartialEq + Send + Sync + 'static {
    /// Its namespace and name.
    fn path(&self) -> (&str, &str);

    fn addresses(&self) -> impl Iterator<Item = IpAddr>;

    /// The name of the Service in its namespace that it belongs to.
    fn owner(&self) -> Option<&str> {
        None
    }
}

/// An address in an order that keeps networks together. Unlike `u128` it needs no padding next to a hash.
type AddressKey = (u64, u64);

/// Names are stored as hashes, and each hit is compared with the object itself.
pub struct Table<T> {
    hasher: RandomState,
    by_name: SortedMap<u64, Arc<T>>,
    by_owner: SortedMap<u64, Arc<T>>,
    /// Leads to a key of `by_name`, so that copying a chunk touches no reference counts.
    by_address: SortedMap<AddressKey, u64>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        let (by_name, by_owner, by_address) = Default::default();
        Self { hasher: RandomState::new(), by_name, by_owner, by_address }
    }
}

impl<T> Clone for Table<T> {
    fn clone(&self) -> Self {
        Self {
            hasher: self.hasher.clone(),
            by_name: self.by_name.clone(),
            by_owner: self.by_owner.clone(),
            by_address: self.by_address.clone(),
        }
    }
}

impl<T: Object> Table<T> {
    pub fn get(&self, namespace: &str, name: &str) -> Option<&T> {
        let path = (namespace, name);
        self.named(self.hasher.hash_one(path)).find(|object| object.path() == path)
    }

    pub fn owned_by(&self, namespace: &str, owner: &str) -> impl Iterator<Item = &T> + Clone {
        let candidates = self.by_owner.get(self.hasher.hash_one((namespace, owner))).map(|object| &**object);
        candidates.filter(move |object| object.path().0 == namespace && object.owner() == Some(owner))
    }

    /// Each address in `range`, with each object that has it.
    pub fn within(&self, range: RangeInclusive<IpAddr>) -> impl Iterator<Item = (IpAddr, &T)> {
        let last = address_key(*range.end());
        let entries = self.by_address.from(address_key(*range.start())).take_while(move |(key, _)| *key <= last);
        entries
            .flat_map(|&(key, name)| self.named(name).map(move |object| (key, object)))
            .filter_map(|(key, object)| Some((object.addresses().find(|&each| address_key(each) == key)?, object)))
            .filter(move |(address, _)| range.contains(address))
    }

    pub fn at(&self, address: IpAddr) -> impl Iterator<Item = &T> {
        self.within(address..=address).map(|(_, object)| object)
    }

    /// Adds, replaces or, without `object`, removes. Says whether that changed anything.
    pub fn set(&mut self, namespace: &str, name: &str, object: Option<T>) -> bool {
        if self.get(namespace, name) == object.as_ref() {
            return false;
        }
        let key = self.hasher.hash_one((namespace, name));
        let old = self.by_name.remove(key, |old| old.path() == (namespace, name));
        let (before, after) = (address_keys(old.as_deref()), address_keys(object.as_ref()));
        for &gone in before.iter().filter(|address| after.binary_search(address).is_err()) {
            self.by_address.remove(gone, |&other| other == key);
        }
        for &new in after.iter().filter(|address| before.binary_search(address).is_err()) {
            self.by_address.insert(new, key);
        }
        if let Some(old) = &old
            && let Some(owner) = old.owner()
        {
            self.by_owner.remove(self.hasher.hash_one((namespace, owner)), |other| Arc::ptr_eq(other, old));
        }
        if let Some(object) = object.map(Arc::new) {
            if let Some(owner) = object.owner() {
                self.by_owner.insert(self.hasher.hash_one((namespace, owner)), object.clone());
            }
            self.by_name.insert(key, object);
        }
        true
    }

    fn named(&self, key: u64) -> impl Iterator<Item = &T> {
        self.by_name.get(key).map(|object| &**object)
    }
}

fn address_key(address: IpAddr) -> AddressKey {
    let bits = match address {
        IpAddr::V4(v4) => v4.to_ipv6_mapped().to_bits(),
        IpAddr::V6(v6) => v6.to_bits(),
    };
    ((bits >> 64) as u64, bits as u64)
}

fn address_keys<T: Object>(object: Option<&T>) -> Vec<AddressKey> {
    let mut keys: Vec<_> = object.into_iter().flat_map(T::addresses).map(address_key).collect();
    keys.sort_unstable();
    keys.dedup();
    keys
}
