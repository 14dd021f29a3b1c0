//! Zone files (RFC 1035, section 5), with BIND's `$GENERATE`. `A`, `AAAA` and `PTR` records count.

use std::io::BufRead;

use crate::lines::{self, Fault};
use crate::{Error, Hints, Sighting, Sink, fields};

const MOST_GENERATED: u32 = 65_536;
/// Enough for an owner, a TTL, a class, a type and its data, even after `$GENERATE` and a range.
const WORDS_KEPT: usize = 8;

pub(crate) fn is_line(line: &str) -> bool {
    const TYPES: &str = "A AAAA CAA CNAME DNSKEY DS MX NS NSEC NSEC3 PTR RRSIG SOA SRV SSHFP TXT";
    let words: Vec<_> = line.split_whitespace().take(WORDS_KEPT).collect();
    let has_owner = !line.starts_with(char::is_whitespace);
    let is_record = match kind_and_data(words.get(usize::from(has_owner)..).unwrap_or_default()) {
        Some((kind, Some(data))) if kind.eq_ignore_ascii_case("A") => {
            fields::address(data).is_some()
        }
        Some((kind, Some(_))) => TYPES.split(' ').any(|known| known.eq_ignore_ascii_case(kind)),
        _ => false,
    };
    is_record || ["$ORIGIN", "$TTL", "$GENERATE"].iter().any(|word| line.starts_with(word))
}

/// A TTL and a class may each come first, in either order.
fn kind_and_data<S: AsRef<str>>(after_owner: &[S]) -> Option<(&str, Option<&str>)> {
    let mut words = after_owner.iter().map(S::as_ref).skip_while(|word| {
        word.starts_with(|c: char| c.is_ascii_digit())
            || ["IN", "CH", "HS"].iter().any(|class| class.eq_ignore_ascii_case(word))
    });
    Some((words.next()?, words.next()))
}

#[derive(Default)]
struct Zone {
    /// Without its final dot, so the root is empty.
    origin: Option<String>,
    /// What the file's name suggests, used only if nothing else says.
    likely_origin: Option<String>,
    owner: String,
    record: Vec<String>,
    first_line: u64,
    is_in_brackets: bool,
}

pub(crate) fn read(
    input: &mut dyn BufRead,
    hints: Hints,
    sink: &mut dyn Sink,
) -> Result<(), Error> {
    let mut zone = Zone {
        origin: hints.origin.map(|origin| origin.trim().trim_end_matches('.').into()),
        likely_origin: origin_in(hints.file_name),
        ..Zone::default()
    };
    lines::each(input, sink, |number, line, sink| {
        zone.gather(number, line);
        if zone.is_in_brackets {
            return Ok(());
        }
        let record = std::mem::take(&mut zone.record);
        zone.interpret(&record, sink)
    })?;
    if zone.is_in_brackets {
        sink.skip(zone.first_line, "its bracket is never closed");
        sink.cut_off();
    }
    Ok(())
}

/// `example.org.zone`, `example.org.db` and `db.example.org` are the usual names.
fn origin_in(file_name: &str) -> Option<String> {
    let name = file_name.trim_end_matches(".gz");
    let zone = [".zone", ".db"].iter().find_map(|ending| name.strip_suffix(ending));
    zone.or(name.strip_prefix("db.")).filter(|zone| fields::is_dotted_name(zone)).map(Into::into)
}

impl Zone {
    /// Adds a line's words to the record. An owner that is left out becomes an empty word.
    fn gather(&mut self, number: u64, line: &str) {
        if !self.is_in_brackets {
            self.first_line = number;
            self.record.extend(line.starts_with(char::is_whitespace).then(String::new));
        }
        let (mut word, mut is_quoted) = (String::new(), false);
        let mut characters = line.chars().chain([' ']);
        while let Some(character) = characters.next() {
            match character {
                '\\' => word.extend(characters.next()),
                '"' => is_quoted = !is_quoted,
                _ if is_quoted => {}
                '(' | ')' | ';' | ' ' | '\t' | '\u{a0}' => {
                    let word = std::mem::take(&mut word);
                    if !word.is_empty() && self.record.len() < WORDS_KEPT {
                        self.record.push(word);
                    }
                    match character {
                        ';' => break,
                        '(' | ')' => self.is_in_brackets = character == '(',
                        _ => {}
                    }
                }
                _ => word.push(character),
            }
        }
    }

    fn interpret(&mut self, record: &[String], sink: &mut dyn Sink) -> Result<(), Fault> {
        let Some((first, rest)) = record.split_first() else { return Ok(()) };
        match (first.to_ascii_uppercase().as_str(), rest) {
            ("", []) | ("$TTL", _) => {}
            ("$ORIGIN", [origin, ..]) => {
                // What came before belongs to the old origin.
                self.owner = self
                    .absolute(&self.owner.clone(), sink)
                    .map_or(String::new(), |name| name + ".");
                self.origin.get_or_insert_default();
                self.origin = Some(self.absolute(origin, sink)?);
            }
            ("$INCLUDE", _) => return Err("$INCLUDE is not followed; import that file too".into()),
            ("$GENERATE", [range, template @ ..]) => self.generate(range, template, sink)?,
            _ => self.resource(first, rest, sink)?,
        }
        Ok(())
    }

    fn resource(&mut self, owner: &str, rest: &[String], sink: &mut dyn Sink) -> Result<(), Fault> {
        if !owner.is_empty() {
            owner.clone_into(&mut self.owner);
        }
        let (kind, data) = kind_and_data(rest).ok_or("it has no record type")?;
        let (owner, data) = (self.owner.clone(), data.unwrap_or_default());
        let (name, address) = match kind.to_ascii_uppercase().as_str() {
            "A" | "AAAA" => {
                let address = data.parse().map_err(|_| "its address is not valid")?;
                (self.absolute(&owner, sink)?, address)
            }
            "PTR" => match fields::reversed_address(&self.absolute(&owner, sink)?) {
                Some(address) => (self.absolute(data, sink)?, address),
                None => return Ok(()),
            },
            "SOA" if owner.ends_with('.') => {
                self.origin.get_or_insert_with(|| owner.trim_end_matches('.').into());
                return Ok(());
            }
            _ if is_type(kind) => return Ok(()),
            _ => return Err("it is not a DNS record".into()),
        };
        let seen = Sighting { name: Some(&name), address: Some(address), ..Sighting::default() };
        Ok(sink.see(self.first_line, seen)?)
    }

    fn generate(
        &mut self,
        range: &str,
        words: &[String],
        sink: &mut dyn Sink,
    ) -> Result<(), Fault> {
        let numbers: Option<Vec<u32>> = range.split(['-', '/']).map(|n| n.parse().ok()).collect();
        let (first, last, step) = match numbers.as_deref() {
            Some(&[first, last]) => (first, last, 1),
            Some(&[first, last, step]) if step > 0 => (first, last, step),
            _ => return Err("the range of $GENERATE is not valid".into()),
        };
        if last.saturating_sub(first) / step >= MOST_GENERATED {
            return Err("$GENERATE makes more than 65,536 records".into());
        }
        for number in (first..=last).step_by(step as usize) {
            let record: Option<Vec<_>> = words.iter().map(|word| fill_in(word, number)).collect();
            let record = record.ok_or("a modifier of $GENERATE is not understood")?;
            let (owner, rest) = record.split_first().ok_or("$GENERATE has no record")?;
            self.resource(owner, rest, sink)?;
        }
        Ok(())
    }

    fn absolute(&mut self, name: &str, sink: &mut dyn Sink) -> Result<String, Fault> {
        if name.is_empty() {
            return Err("it has no name".into());
        }
        if let Some(absolute) = name.strip_suffix('.') {
            return Ok(absolute.into());
        }
        if let (None, Some(likely)) = (&self.origin, self.likely_origin.take()) {
            sink.note(format!("The zone's origin was taken from the file's name: {likely}."));
            self.origin = Some(likely);
        }
        let origin =
            self.origin.as_deref().ok_or(Fault::Fatal(Error::NoOrigin(self.first_line)))?;
        Ok(match (name, origin) {
            ("@", only) | (only, "") => only.into(),
            _ => format!("{name}.{origin}"),
        })
    }
}

fn is_type(word: &str) -> bool {
    const OTHERS: &str = "AFSDB ALIAS CAA CDNSKEY CDS CERT CNAME CSYNC DHCID DNAME DNSKEY DS HINFO \
        HTTPS KEY LOC MX NAPTR NS NSEC NSEC3 NSEC3PARAM OPENPGPKEY RP RRSIG SMIMEA SOA SPF SRV \
        SSHFP SVCB TLSA TSIG TXT URI WKS ZONEMD";
    word.starts_with("TYPE") || OTHERS.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

/// Replaces `$` and `${offset,width,base}`.
fn fill_in(template: &str, number: u32) -> Option<String> {
    let mut parts = template.split('$');
    let mut filled = parts.next()?.to_owned();
    for part in parts {
        let (modifiers, rest) =
            part.strip_prefix('{').map_or(Some(("0", part)), |p| p.split_once('}'))?;
        let mut modifiers = modifiers.split(',');
        let value = number.checked_add_signed(modifiers.next()?.parse().ok()?)?;
        let width = usize::from(modifiers.next().unwrap_or("0").parse::<u8>().ok()?);
        filled += &match modifiers.next().unwrap_or("d") {
            "d" => format!("{value:0width$}{rest}"),
            "x" | "X" => format!("{value:0width$x}{rest}"),
            _ => return None,
        };
    }
    Some(filled)
}
