//! ServiceImports, which as custom resources come only in JSON.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Body, Error, Event, Format, Item, Page};
use crate::{Port, Protocol, Service, ServiceKind, Settings};

pub struct Imports;

#[derive(Deserialize)]
pub struct Status {
    pub message: String,
    code: u16,
}

#[derive(Deserialize)]
struct List {
    metadata: Metadata,
    items: Vec<Import>,
}

#[derive(Deserialize)]
struct WatchEvent {
    r#type: String,
    object: serde_json::Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    namespace: String,
    name: String,
    resource_version: String,
    r#continue: String,
}

#[derive(Deserialize)]
struct Import {
    metadata: Metadata,
    #[serde(default)]
    spec: Spec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    r#type: String,
    ips: Vec<String>,
    ports: Vec<ImportPort>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ImportPort {
    name: String,
    protocol: String,
    port: i64,
}

impl Format for Imports {
    type Object = Service;
    const MEDIA_TYPE: &str = "application/json";

    async fn list(body: &mut Body, _: &Settings, each: impl FnMut(Item<Service>) + Send) -> Result<Page, Error> {
        let List { metadata, items } = parse(&body.rest().await?)?;
        items.into_iter().map(slim).for_each(each);
        Ok(Page { version: metadata.resource_version, next: metadata.r#continue })
    }

    async fn event(body: &mut Body, _: &Settings) -> Result<Option<Event<Service>>, Error> {
        if body.is_finished().await? {
            return Ok(None);
        }
        let WatchEvent { r#type, object } = parse(&body.take_until(|byte| *byte == b'\n').await?)?;
        if r#type == "ERROR" {
            let Status { code, message } = Status::deserialize(object).map_err(Error::malformed)?;
            return Err(Error::Status { code, message });
        }
        Ok(Some(Event::new(&r#type, slim(Import::deserialize(object).map_err(Error::malformed)?))))
    }
}

pub fn status(bytes: &[u8]) -> Result<Status, Error> {
    parse(bytes)
}

fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    serde_json::from_slice(bytes).map_err(Error::malformed)
}

fn slim(Import { metadata, spec }: Import) -> Item<Service> {
    let port = |ImportPort { name, protocol, port }| {
        Some(Port { name: name.into(), protocol: Protocol::named(protocol.as_bytes()), number: port.try_into().ok()? })
    };
    let kind = match spec.r#type.as_str() {
        "Headless" => ServiceKind::Headless,
        _ => ServiceKind::ClusterIp(spec.ips.iter().filter_map(|address| address.parse().ok()).collect()),
    };
    let Metadata { namespace, name, resource_version, .. } = metadata;
    let service = Service {
        namespace: namespace.as_str().into(),
        name: name.as_str().into(),
        kind,
        ports: spec.ports.into_iter().filter_map(port).collect(),
        external_addresses: Box::default(),
        external_host: None,
    };
    Item { namespace, name, version: resource_version, object: Some(service), triggered: None }
}
