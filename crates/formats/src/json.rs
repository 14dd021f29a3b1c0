//! JSON: HAR, browsers' bookmark backups and Cyberscape's export, read as a stream; and one record
//! a line, as zdns writes.

use std::io::{self, BufRead};

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use crate::fields::{self, Host};
use crate::lines::{self, Fault};
use crate::{Error, Sighting, Sink};

/// Whatever a request, a bookmark or a building says. Other fields, such as a reply's body, are
/// passed over without being held.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Record {
    request: Option<Request>,
    url: Value,
    uri: Value,
    #[serde(rename = "serverIPAddress")]
    server_ip_address: Value,
    /// WebPageTest's.
    #[serde(rename = "_ip_addr")]
    ip_addr: Value,
    kind: Value,
    address: Value,
    ip: Value,
    name: Value,
    names: Value,
    hits: Value,
    #[serde(rename = "startedDateTime")]
    started: Value,
    last_seen: Value,
    children: Vec<Record>,
    /// What zdns found. Its first version says `data`.
    #[serde(alias = "data")]
    results: Value,
    timestamp: Value,
}

#[derive(Deserialize)]
struct Request {
    #[serde(default)]
    url: Value,
}

fn text<'a>(values: &[&'a Value]) -> Option<&'a str> {
    values.iter().filter_map(|value| value.as_str()).map(str::trim).find(|text| !text.is_empty())
}

impl Record {
    fn report(&self, number: u64, sink: &mut dyn Sink) -> Result<(), Fault> {
        if self.kind.as_str().is_some_and(fields::is_way) {
            return Ok(());
        }
        if self.results.is_object() {
            let at_ms = self.timestamp.as_str().and_then(fields::time_ms);
            let asked = Sighting { name: self.name.as_str(), at_ms, ..Sighting::default() };
            return Ok(answers(&self.results, asked, &mut |seen| sink.see(number, seen))?);
        }
        let address = text(&[&self.server_ip_address, &self.ip_addr, &self.address, &self.ip]);
        let at_ms = text(&[&self.started, &self.last_seen]).and_then(fields::time_ms);
        let url = self.request.as_ref().map_or(&self.url, |request| &request.url);
        if let Some(url) = text(&[url, &self.uri]) {
            // `data:` and the like were never on the network.
            let Some(host) = Host::of_url(url) else { return Ok(()) };
            let (seen, hits) = (host.sighting(), u64::from(self.request.is_some()));
            if hits > 0 {
                sink.grows_from(&format!("{} {url}", self.started));
            }
            let address = address.and_then(fields::address).or(seen.address);
            return Ok(sink.see(number, Sighting { address, hits, at_ms, ..seen })?);
        }
        let Some(address) = address else {
            return self.children.iter().try_for_each(|child| child.report(number, sink));
        };
        let address = Some(fields::address(address).ok_or("its address is not valid")?);
        let names = self.names.as_array().into_iter().flatten().chain([&self.name]);
        let place = Sighting { name: None, address, hits: self.hits.as_u64().unwrap_or(0), at_ms };
        let mut seen = fields::at_one_address(names.filter_map(Value::as_str), place);
        Ok(seen.try_for_each(|seen| sink.see(number, seen))?)
    }
}

/// Goes down through objects to the lists of records.
struct Walk<'a> {
    sink: &'a mut dyn Sink,
    records: u64,
    has_list: bool,
    failure: Option<Error>,
}

impl<'de> DeserializeSeed<'de> for &mut Walk<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Walk<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("an object or a list")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        const WAY_DOWN: [&str; 8] =
            ["log", "entries", "items", "roots", "bookmark_bar", "other", "synced", "children"];
        while let Some(key) = map.next_key::<String>()? {
            match WAY_DOWN.contains(&key.as_str()) {
                true => map.next_value_seed(&mut *self)?,
                false => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        self.has_list = true;
        while let Some(record) = list.next_element::<Option<Record>>()? {
            self.records += 1;
            match record.unwrap_or_default().report(self.records, self.sink) {
                Ok(()) => {}
                Err(Fault::Skip(why)) => self.sink.skip(self.records, why),
                Err(Fault::Fatal(error)) => {
                    self.failure = Some(error);
                    return Err(de::Error::custom("stopped"));
                }
            }
        }
        Ok(())
    }
}

pub(crate) fn read_document(input: &mut dyn BufRead, sink: &mut dyn Sink) -> Result<(), Error> {
    let mut walk = Walk { sink, records: 0, has_list: false, failure: None };
    // serde_json reads a byte at a time, which only a `BufReader` of its own makes cheap.
    let outcome =
        walk.deserialize(&mut serde_json::Deserializer::from_reader(io::BufReader::new(input)));
    match (outcome, walk.failure) {
        (_, Some(failure)) => Err(failure),
        (Err(error), _) if error.is_io() => Err(io::Error::from(error).into()),
        (Err(error), _) if error.is_eof() || walk.records > 0 => {
            walk.sink.skip(error.line() as u64, &format!("nothing after it was read: {error}"));
            if error.is_eof() {
                walk.sink.cut_off();
            }
            Ok(())
        }
        (Ok(()), _) if walk.has_list => Ok(()),
        _ => Err(Error::UnknownFormat),
    }
}

pub(crate) fn read_lines(input: &mut dyn BufRead, sink: &mut dyn Sink) -> Result<(), Error> {
    lines::each(input, sink, |number, line, sink| {
        let value: Value = serde_json::from_str(line).map_err(|_| "it is not JSON")?;
        sink.grows_from(&value.to_string());
        Record::deserialize(value).map_err(|_| "it is not a record")?.report(number, sink)
    })
    .map(drop)
}

/// Finds answers wherever this version and module of zdns has put them. `around` has the name
/// and time of the enclosing objects.
fn answers<'a>(
    value: &'a Value,
    mut around: Sighting<'a>,
    see: &mut dyn FnMut(Sighting<'a>) -> io::Result<()>,
) -> io::Result<()> {
    let object = match value {
        Value::Array(items) => return items.iter().try_for_each(|item| answers(item, around, see)),
        Value::Object(object) => object,
        _ => return Ok(()),
    };
    let asked = around.name;
    around.name = value["name"].as_str().or(asked);
    around.at_ms = value["timestamp"].as_str().and_then(fields::time_ms).or(around.at_ms);
    match (value["type"].as_str(), value["answer"].as_str()) {
        (Some("A" | "AAAA"), Some(answer)) if let Some(address) = fields::address(answer) => {
            around.address = Some(address);
            see(around)?;
            // After a CNAME, the name that was asked for stands there too.
            if asked.is_some() && asked != around.name {
                see(Sighting { name: asked, ..around })?;
            }
        }
        (Some("PTR"), name)
            if let Some(address) = around.name.and_then(fields::reversed_address) =>
        {
            see(Sighting { name, address: Some(address), ..around })?;
        }
        _ => {}
    }
    for (key, inner) in object {
        match key.as_str() {
            "additionals" | "authorities" | "trace" => {}
            "ipv4_addresses" | "ipv6_addresses" => {
                let texts = inner.as_array().into_iter().flatten().filter_map(Value::as_str);
                (texts.filter_map(fields::address))
                    .try_for_each(|address| see(Sighting { address: Some(address), ..around }))?;
            }
            _ => answers(inner, around, see)?,
        }
    }
    Ok(())
}
