//! An object whose members are parsed only when they are asked for. Most of a transcript's bytes are
//! tool output, which an index never needs.

use std::{borrow::Cow, fmt, marker::PhantomData};

use serde::{
    Deserialize, Deserializer,
    de::{DeserializeSeed, MapAccess, Visitor},
};
use serde_json::{Value, value::RawValue};

use crate::model::Timestamp;

/// As with [`Members`](super::Members), a member of the wrong type counts as absent.
#[derive(Default)]
pub struct Lazy<'a>(Vec<(Key<'a>, &'a RawValue)>);

#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

/// Reads an object, and in the same pass reads one member, which it then lacks, with a seed of its own.
pub struct Opening<S>(pub Option<(&'static str, S)>);

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Opening<S> {
    type Value = (Lazy<'de>, Option<S::Value>);

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de, S: DeserializeSeed<'de>> Visitor<'de> for Opening<S> {
    type Value = (Lazy<'de>, Option<S::Value>);

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self::Value, A::Error> {
        let (mut members, mut opened) = (Vec::with_capacity(16), None);
        while let Some(key) = map.next_key::<Key>()? {
            match self.0.take_if(|(wanted, _)| key.0 == *wanted) {
                Some((_, seed)) => opened = Some(map.next_value_seed(seed)?),
                None => members.push((key, map.next_value()?)),
            }
        }
        Ok((Lazy(members), opened))
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Lazy<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Opening::<PhantomData<()>>(None).deserialize(deserializer)?.0)
    }
}

impl<'a> Lazy<'a> {
    /// Of a key that is given twice, the last counts, as in JavaScript.
    pub(super) fn raw(&self, key: &str) -> Option<&'a str> {
        self.0.iter().rfind(|(name, _)| name.0 == key).map(|(_, raw)| raw.get())
    }

    pub fn value(&self, key: &str) -> Value {
        self.raw(key).and_then(|raw| super::parse(raw).ok()).unwrap_or_default()
    }

    pub fn to_value(&self) -> Value {
        self.0
            .iter()
            .map(|(key, raw)| (key.0.as_ref(), super::parse(raw.get()).unwrap_or(Value::Null)))
            .collect()
    }

    /// A string that is not empty.
    pub fn text(&self, key: &str) -> Option<Cow<'a, str>> {
        let raw = self.raw(key)?;
        match raw.strip_prefix('"')?.strip_suffix('"')? {
            "" => None,
            escaped if escaped.contains('\\') => super::parse(raw).ok().map(Cow::Owned),
            plain => Some(plain.into()),
        }
    }

    pub fn string(&self, key: &str) -> Option<String> {
        self.text(key).map(Cow::into_owned)
    }

    pub fn is(&self, key: &str, wanted: &str) -> bool {
        self.text(key).is_some_and(|text| text == wanted)
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.raw(key) == Some("true")
    }

    pub fn number(&self, key: &str) -> Option<f64> {
        super::number(&self.value(key))
    }

    pub fn time(&self, key: &str) -> Option<Timestamp> {
        super::time(&self.value(key))
    }

    pub fn object(&self, key: &str) -> Self {
        self.raw(key)
            .filter(|raw| raw.starts_with('{'))
            .and_then(|raw| serde_json::from_str(raw).ok())
            .unwrap_or_default()
    }

    /// Those of a list's items that are objects.
    pub fn objects(&self, key: &str) -> Vec<Self> {
        let items: Option<Vec<&RawValue>> = self.raw(key).and_then(|list| serde_json::from_str(list).ok());
        items.into_iter().flatten().filter_map(|item| serde_json::from_str(item.get()).ok()).collect()
    }
}
