//! `PTR` questions and their answers, as bytes.

use std::net::Ipv4Addr;

use hickory_proto::op::Message;
use hickory_proto::rr::{Name, RData};
use world::HostName;

const HEADER_BYTES: usize = 12;
/// No id yet, recursion desired, and one question.
const HEADER: [u8; HEADER_BYTES] = [0, 0, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0];
/// The name's end, type `PTR` and class `IN`.
const ENDING: [u8; 5] = [0, 0, 12, 0, 1];

#[derive(Clone)]
pub(super) struct Question(pub Vec<u8>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Answer {
    /// Empty if the name exists, but names no host.
    Names(Vec<HostName>),
    /// `NXDOMAIN`: nothing is at this name, or under it if the server can be believed.
    Absent,
    /// A classless delegation (RFC 2317) that the server did not follow itself.
    Elsewhere(Box<Name>),
    Truncated,
    /// Worth asking again.
    Busy(&'static str),
    Failed(&'static str),
}

impl Question {
    /// For an address, or with fewer than four `octets` for the zone that holds it.
    pub fn reverse(address: u32, octets: usize) -> Self {
        let mut packet = Vec::with_capacity(48);
        packet.extend(HEADER);
        for &octet in Ipv4Addr::from_bits(address).octets()[..octets].iter().rev() {
            let digits = [octet / 100, octet / 10 % 10, octet % 10].map(|digit| b'0' + digit);
            let length = 1 + u8::from(octet >= 10) + u8::from(octet >= 100);
            packet.push(length);
            packet.extend(&digits[usize::from(3 - length)..]);
        }
        packet.extend(b"\x07in-addr\x04arpa");
        packet.extend(ENDING);
        Self(packet)
    }

    pub fn about(name: &Name) -> Self {
        let labels = name
            .iter()
            .flat_map(|label| [label.len() as u8].into_iter().chain(label.iter().copied()));
        Self(HEADER.into_iter().chain(labels).chain(ENDING).collect())
    }

    /// `None` unless `reply` answers this very question.
    pub fn read(&self, reply: &[u8]) -> Option<Answer> {
        let [_, _, flags, status, _, questions, high, low, ..] =
            *reply.first_chunk::<HEADER_BYTES>()?;
        let echo = reply.get(HEADER_BYTES..self.0.len());
        let is_echoed = echo.is_some_and(|echo| echo.eq_ignore_ascii_case(&self.0[HEADER_BYTES..]));
        let code = status & 0x0f;
        // A server that refuses need not repeat the question.
        let is_bare_refusal = questions == 0 && !matches!(code, 0 | 3);
        if flags & 0x80 == 0 || !(is_echoed || is_bare_refusal) {
            return None;
        }
        let is_final = flags & 0x04 != 0 || status & 0x80 != 0;
        Some(match code {
            0 if flags & 0x02 != 0 => Answer::Truncated,
            0 if (high, low) != (0, 0) => records(reply),
            0 if is_final => Answer::Names(Vec::new()),
            0 => Answer::Failed("the server pointed elsewhere instead of answering"),
            3 => Answer::Absent,
            2 => Answer::Busy("the server failed (SERVFAIL)"),
            5 => Answer::Busy("the server refused (REFUSED)"),
            _ => Answer::Failed("the server did not understand the question"),
        })
    }
}

fn records(reply: &[u8]) -> Answer {
    let Ok(message) = Message::from_vec(reply) else {
        return Answer::Failed("the answer was malformed");
    };
    let (mut names, mut alias) = (Vec::new(), None);
    for record in message.answers {
        match record.data {
            RData::PTR(target) => names.push(host_name(&target.0)),
            RData::CNAME(target) => alias = Some(target.0),
            _ => {}
        }
    }
    match alias {
        Some(alias) if names.is_empty() => Answer::Elsewhere(alias.into()),
        _ => Answer::Names(names.into_iter().flatten().collect()),
    }
}

fn host_name(name: &Name) -> Option<HostName> {
    HostName::parse(str::from_utf8(&name.iter().collect::<Vec<_>>().join(&b'.')).ok()?)
}
