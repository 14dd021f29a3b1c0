//! CSV, with any usual delimiter. Columns are found by their headings, or else by what they hold.

use std::io::{self, BufRead, Read};

use csv::StringRecord;

use crate::fields::{self, Host};
use crate::lines::{Fault, LONGEST_BYTES};
use crate::{Error, Sighting, Sink};

// Without case, spaces or punctuation, and best first.
const ADDRESS: &str =
    "ip ipaddress ipv4 ipv4address address ipaddr addr addresses ips serverip clientip";
const NAME: &str = "hostname fqdn dnsname names host domain domainname hostnames url name site ptr";
const HITS: &str = "hits visitcount visits requests count";
const TIME: &str = "lastseen timestamp time datetime date";

fn tidy(cell: &str) -> &str {
    // An apostrophe keeps a spreadsheet from running a cell as a formula.
    cell.trim().trim_start_matches(['\'', '=']).trim_matches('"').trim()
}

fn values(cell: &str) -> impl Iterator<Item = &str> + Clone {
    cell.split(|c: char| c.is_whitespace() || ";,|".contains(c)).filter(|value| !value.is_empty())
}

/// The delimiter that makes most of these lines rows with a host in them, and how many.
pub(crate) fn votes(lines: &[&str]) -> (usize, u8) {
    let votes = |delimiter: u8| {
        let rows = lines.iter().map(|line| line.split(char::from(delimiter)).map(tidy).collect());
        let is_row = |cells: &Vec<&str>| {
            let has_host = cells.iter().any(|cell| Host::of_text(cell).is_some());
            Columns::headed(cells).is_some()
                || (has_host && (cells.len() > 1 || cells[0].len() > 2))
        };
        let rows: Vec<_> = rows.filter(is_row).collect();
        (rows.len(), rows.iter().map(Vec::len).sum::<usize>(), delimiter)
    };
    let (votes, _, delimiter) = b"|\t;,".map(votes).into_iter().max().unwrap_or_default();
    (votes, delimiter)
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Columns {
    address: Option<usize>,
    name: Option<usize>,
    hits: Option<usize>,
    time: Option<usize>,
    kind: Option<usize>,
    /// A column headed just "name" may hold descriptions.
    label: Option<usize>,
}

impl Columns {
    fn headed(cells: &[&str]) -> Option<Self> {
        let plain = |cell: &&str| cell.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        let headings: Vec<_> = cells.iter().map(plain).collect();
        let find =
            |known: &str| known.split(' ').find_map(|one| headings.iter().position(|h| h == one));
        let columns = Self {
            address: find(ADDRESS),
            name: find(NAME),
            hits: find(HITS),
            time: find(TIME),
            kind: find("kind"),
            label: find("name"),
        };
        let has_data = Self::holding(cells).is_some();
        (columns.address.or(columns.name).is_some() && !has_data).then_some(columns)
    }

    fn holding(cells: &[&str]) -> Option<Self> {
        let address = cells.iter().position(|cell| fields::address(cell).is_some());
        let name = cells.iter().position(|cell| matches!(Host::of_text(cell), Some(Host::Name(_))));
        address.or(name).map(|_| Self { address, name, ..Self::default() })
    }

    /// Returns whether the row has a time that could not be read.
    fn read(self, line: u64, cells: &[&str], sink: &mut dyn Sink) -> Result<bool, Fault> {
        let cell = |column: Option<usize>| {
            cells.get(column?).copied().filter(|cell| !matches!(*cell, "" | "-"))
        };
        if cell(self.kind).is_some_and(fields::is_way) {
            return Ok(false);
        }
        // Under headings that are not known, addresses and names still show what they are.
        let is_whole = self.address.and(self.name).is_some();
        let found = if is_whole { self } else { Self::holding(cells).unwrap_or_default() };
        let [addresses, names] =
            [self.address.or(found.address), self.name.or(found.name)].map(cell);
        let is_event = self.time.is_some() && self.hits.is_none();
        let mut hits = match cell(self.hits) {
            Some(text) => fields::count(text).ok_or("its count of hits is not a whole number")?,
            None => 0,
        };
        let at_ms = cell(self.time).and_then(fields::time_ms);
        let host = names.filter(|names| names.contains("://")).and_then(Host::of_url);
        let names = match &host {
            Some(host) => host.sighting().name,
            None => names.filter(|names| {
                let is_description =
                    names.contains(' ') && !values(names).all(fields::is_dotted_name);
                !(is_description && self.label.is_some() && self.label == self.name)
            }),
        };
        let names =
            values(names.unwrap_or_default()).filter(|name| fields::address(name).is_none());
        let addresses: Option<Vec<_>> = match addresses {
            Some(cell) => values(cell).map(|text| fields::address(text).map(Some)).collect(),
            None => Some(vec![host.as_ref().and_then(|host| host.sighting().address)]),
        };
        let addresses = addresses.ok_or("its address is not valid")?;
        if addresses == [None] && !names.clone().any(fields::is_name) {
            return Err("it has neither a name nor an address".into());
        }
        if is_event {
            sink.grows_from(&cells.join(","));
        }
        for address in addresses {
            let place = Sighting { name: None, address, hits: std::mem::take(&mut hits), at_ms };
            fields::at_one_address(names.clone(), place)
                .try_for_each(|seen| sink.see(line, seen))?;
        }
        Ok(cell(self.time).is_some() && at_ms.is_none())
    }
}

/// Ends every line with `\n`, by which `csv` counts them. Fails once a row, such as one whose
/// quote is never closed, outgrows the limit.
struct Bounded<'a> {
    input: &'a mut dyn BufRead,
    bytes_in_row: usize,
    previous: u8,
}

impl Read for Bounded<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.bytes_in_row > LONGEST_BYTES {
            return Err(io::Error::other("a row is longer than 1 MiB; look for an unclosed quote"));
        }
        loop {
            let (count, mut kept) = (self.input.read(buffer)?, 0);
            for index in 0..count {
                let byte = buffer[index];
                if (std::mem::replace(&mut self.previous, byte), byte) != (b'\r', b'\n') {
                    buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                    kept += 1;
                }
            }
            self.bytes_in_row += kept;
            if kept > 0 || count == 0 {
                return Ok(kept);
            }
        }
    }
}

pub(crate) fn read(
    input: &mut dyn BufRead,
    delimiter: u8,
    sink: &mut dyn Sink,
) -> Result<(), Error> {
    let input = &mut input.chain(&b"\n"[..]);
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(Bounded { input, bytes_in_row: 0, previous: 0 });
    let (mut record, mut headed, mut has_begun) = (StringRecord::new(), None::<Columns>, false);
    let mut first_odd_time = None;
    while reader.read_record(&mut record).map_err(io::Error::from)? {
        reader.get_mut().bytes_in_row = 0;
        let line = reader.position().line() - 1;
        let cells: Vec<_> = record.iter().map(tidy).collect();
        if cells.iter().all(|cell| matches!(*cell, "" | "\x1a"))
            || cells[0].starts_with('#') && has_begun
        {
            continue;
        }
        if !has_begun {
            if let Some(columns) = Columns::headed(&cells) {
                headed = Some(columns);
                continue;
            }
            // Titles may stand above the table.
            has_begun = headed.is_some()
                || Columns::holding(&cells).is_some_and(|columns| {
                    columns.address.is_some()
                        || cells.iter().filter(|cell| !cell.is_empty()).count() > 1
                        || line > 1
                });
        }
        match has_begun.then(|| headed.unwrap_or_default().read(line, &cells, sink)) {
            None | Some(Ok(false)) => {}
            Some(Ok(true)) => _ = first_odd_time.get_or_insert(line),
            // Joined files repeat their headings.
            Some(Err(Fault::Skip(_))) if Columns::headed(&cells).is_some() => {}
            Some(Err(Fault::Skip(why))) => sink.skip(line, why),
            Some(Err(Fault::Fatal(error))) => return Err(error),
        }
    }
    if let Some(line) = first_odd_time {
        sink.note(format!(
            "Times not written as 2024-12-31, as in line {line}, were taken as now."
        ));
    }
    Ok(())
}
