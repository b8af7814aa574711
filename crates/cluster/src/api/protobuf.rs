//! The API's protobuf encoding: an envelope around each object, and a length before each event of a watch.

use std::marker::PhantomData;

use bytes::{Buf, Bytes};
use prost::Message;

use super::messages::{Envelope, ListMeta, Status, WatchEvent};
use super::{Body, Error, Event, Format, Item, Page};
use crate::Settings;
use crate::index::Object;

pub const MEDIA_TYPE: &str = "application/vnd.kubernetes.protobuf";
const MAGIC: &[u8] = b"k8s\0";

/// The keys, number and wire type in one, of the fields that are read from the stream.
const ENVELOPE_RAW: usize = 2 << 3 | 2;
const LIST_METADATA: usize = 1 << 3 | 2;
const LIST_ITEM: usize = 2 << 3 | 2;

/// A kind of object that is built into the API.
pub trait Kind: Send + Sync + 'static {
    type Message: Message + Default;
    type Object: Object;

    fn slim(message: Self::Message, settings: &Settings) -> Item<Self::Object>;
}

pub struct Protobuf<K>(PhantomData<K>);

impl<K: Kind> Format for Protobuf<K> {
    type Object = K::Object;
    const MEDIA_TYPE: &str = MEDIA_TYPE;

    /// A list is one message of many megabytes, and prost decodes only whole ones. So its outer two levels are taken
    /// apart here as they arrive.
    async fn list(
        body: &mut Body,
        settings: &Settings,
        mut each: impl FnMut(Item<K::Object>) + Send,
    ) -> Result<Page, Error> {
        skip_magic(body.take(MAGIC.len()).await?)?;
        let mut left = loop {
            match Field::read(body).await? {
                Field { key: ENVELOPE_RAW, length, .. } => break length,
                other => body.take(other.length).await?,
            };
        };
        let mut page = Page::default();
        while left > 0 {
            let Field { key, length, header } = Field::read(body).await?;
            let fits = left.checked_sub(length.saturating_add(header));
            left = fits.ok_or_else(|| Error::malformed("an item is longer than its list"))?;
            let content = body.take(length).await?;
            if key == LIST_ITEM {
                each(K::slim(decode(content)?, settings));
            } else if key == LIST_METADATA {
                let ListMeta { resource_version, next } = decode(content)?;
                page = Page { version: resource_version, next };
            }
        }
        // Only a reply that was read to its end leaves the connection usable.
        body.rest().await?;
        Ok(page)
    }

    async fn event(body: &mut Body, settings: &Settings) -> Result<Option<Event<K::Object>>, Error> {
        if body.is_finished().await? {
            return Ok(None);
        }
        let length = body.take(4).await?.get_u32();
        let WatchEvent { kind, object } = decode(body.take(length as usize).await?)?;
        let object = object.unwrap_or_default().raw;
        if kind == "ERROR" {
            let Status { code, message } = status(object)?;
            return Err(Error::Status { code: code.try_into().unwrap_or_default(), message });
        }
        Ok(Some(Event::new(&kind, K::slim(unwrap(object)?, settings))))
    }
}

pub fn status(enveloped: Bytes) -> Result<Status, Error> {
    unwrap(enveloped)
}

/// The start of a length-delimited field, which all fields of envelopes and lists are.
struct Field {
    key: usize,
    length: usize,
    /// The bytes that key and length took.
    header: usize,
}

impl Field {
    async fn read(body: &mut Body) -> Result<Self, Error> {
        let ends_number = |byte: &u8| *byte < 0x80;
        let (key, length) = (body.take_until(ends_number).await?, body.take_until(ends_number).await?);
        let number = |bytes: &[u8]| prost::decode_length_delimiter(bytes).map_err(Error::malformed);
        Ok(Self { key: number(&key)?, length: number(&length)?, header: key.len() + length.len() })
    }
}

fn skip_magic(mut bytes: Bytes) -> Result<Bytes, Error> {
    if !bytes.starts_with(MAGIC) {
        return Err(Error::malformed("it is not Kubernetes protobuf"));
    }
    bytes.advance(MAGIC.len());
    Ok(bytes)
}

fn unwrap<M: Message + Default>(enveloped: Bytes) -> Result<M, Error> {
    decode(decode::<Envelope>(skip_magic(enveloped)?)?.raw)
}

fn decode<M: Message + Default>(bytes: Bytes) -> Result<M, Error> {
    M::decode(bytes).map_err(Error::malformed)
}
