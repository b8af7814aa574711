//! A ConfigMap of Corefiles, and how pods mount it.

use ring::digest::{SHA256, digest};
use serde_json::{Value, json};

use super::{ADDON_MODE, object};
use crate::corefile::{Corefile, Program, Role};

const FOLDER: &str = "/etc/coredns";
const VOLUME: &str = "config-volume";

pub struct Config<'a> {
    name: &'static str,
    corefiles: Vec<&'a Corefile>,
}

impl<'a> Config<'a> {
    pub fn new(name: &'static str, corefiles: &'a [Corefile], roles: &[Role]) -> Config<'a> {
        Config { name, corefiles: corefiles.iter().filter(|corefile| roles.contains(&corefile.role)).collect() }
    }

    fn runs_doorstep(&self) -> bool {
        self.corefiles.iter().any(|corefile| corefile.program == Program::Doorstep)
    }

    /// Doorstep's pods always mount a hosts file, so that its first entry does not change their template.
    fn hosts(&self) -> Option<&str> {
        self.corefiles.first()?.hosts.as_deref().or(self.runs_doorstep().then_some(""))
    }

    fn data(&self) -> Value {
        let corefiles = self.corefiles.iter().map(|corefile| (corefile.key.as_str(), corefile.source.text()));
        corefiles.chain(self.hosts().map(|hosts| ("hosts", hosts))).collect()
    }

    pub fn config_map(&self) -> Value {
        object("v1", "ConfigMap", self.name, json!({ADDON_MODE: "EnsureExists"}), json!({"data": self.data()}))
    }

    pub fn checksum(&self) -> String {
        data_encoding::HEXLOWER.encode(digest(&SHA256, self.data().to_string().as_bytes()).as_ref())
    }

    /// The argument of `-conf`.
    pub fn path(&self) -> String {
        format!("{FOLDER}/{}", file_name(self.runs_doorstep()))
    }

    pub fn mount(&self) -> Value {
        json!({"name": VOLUME, "mountPath": FOLDER})
    }

    /// `Corefile` is always the stock image's, so that one never reads Doorstep's.
    pub fn volume(&self, role: Role) -> Value {
        let own = self.corefiles.iter().filter(|corefile| corefile.role == role);
        let files = own.map(|corefile| (corefile.key.as_str(), file_name(corefile.program == Program::Doorstep)));
        let items =
            files.chain(self.hosts().map(|_| ("hosts", "hosts"))).map(|(key, path)| json!({"key": key, "path": path}));
        json!({"name": VOLUME, "configMap": {"name": self.name, "items": items.collect::<Value>()}})
    }
}

fn file_name(for_doorstep: bool) -> &'static str {
    if for_doorstep { "Corefile.doorstep" } else { "Corefile" }
}
