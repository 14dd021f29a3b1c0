//! Which addresses to ask for. A /16 or /24 is passed over if its reverse zone is denied and a
//! sample of it is denied too; the sample is there because some servers deny a zone that has names
//! under it.

use std::net::Ipv4Addr;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use atlas::Prefix;
use world::HostName;

use super::asker::Asker;
use super::wire::{Answer, Question};

/// Where gateways and first servers usually are, and a scatter over the rest.
const SAMPLE_OF_A_BLOCK: [u32; 16] =
    [1, 2, 3, 4, 10, 20, 33, 50, 64, 100, 101, 129, 150, 199, 222, 254];

/// What a run of addresses gave.
#[derive(Default)]
pub(super) struct Findings {
    pub first: u32,
    pub last: u32,
    pub names: Vec<(Ipv4Addr, HostName)>,
    pub asked: u64,
    pub found: u64,
    pub failed: u64,
    pub skipped: u64,
    pub failure: Option<&'static str>,
}

impl Findings {
    fn of(addresses: &RangeInclusive<u32>) -> Self {
        Self { first: *addresses.start(), last: *addresses.end(), ..Self::default() }
    }

    /// Returns whether every address was denied.
    async fn ask(&mut self, asker: &Asker, addresses: Vec<u32>) -> bool {
        let questions = addresses.iter().map(|address| Question::reverse(*address, 4)).collect();
        let answers = asker.ask(questions).await;
        let is_denied = answers.iter().all(|answer| *answer == Answer::Absent);
        for (address, answer) in addresses.into_iter().zip(answers) {
            self.asked += 1;
            let failure = match answer {
                Answer::Absent => continue,
                Answer::Names(names) => {
                    self.found += u64::from(!names.is_empty());
                    self.names.extend(names.into_iter().map(|name| (address.into(), name)));
                    continue;
                }
                Answer::Failed(why) | Answer::Busy(why) => why,
                Answer::Elsewhere(_) => "its delegation goes round in a circle",
                Answer::Truncated => "the answer was cut off",
            };
            (self.failed, self.failure) = (self.failed + 1, Some(failure));
        }
        is_denied
    }

    fn skip_the_rest(self) -> Self {
        Self { skipped: u64::from(self.last - self.first) + 1 - self.asked, ..self }
    }
}

/// One part of a sweep: a /16 at most.
pub(super) struct District {
    asker: Arc<Asker>,
    /// Cleared once its server has denied a zone with names in it.
    may_skip: AtomicBool,
    is_reserved_wanted: bool,
}

impl District {
    pub fn new(asker: Arc<Asker>, range: Prefix) -> Self {
        // Someone who names one block wants every address of it asked for.
        Self {
            asker,
            may_skip: (range.length() < 24).into(),
            is_reserved_wanted: super::is_reserved(range),
        }
    }

    fn leaves_out(&self, address: u32) -> bool {
        !self.is_reserved_wanted && atlas::special::range_of(address.into()).is_some()
    }

    async fn zone_is_denied(&self, address: u32, octets: usize) -> bool {
        self.asker.ask(vec![Question::reverse(address, octets)]).await == [Answer::Absent]
    }

    /// The findings for all of `addresses`, if they are a /16 that can be passed over.
    pub async fn dismiss(&self, addresses: &RangeInclusive<u32>) -> Option<Findings> {
        let first = *addresses.start();
        if addresses.end() - first != 0xffff || !self.zone_is_denied(first, 2).await {
            return None;
        }
        let sample = (0..256)
            .flat_map(|block| [1, 2 + block * 7 % 253].map(|host| first + block * 256 + host));
        let sample = sample.filter(|address| !self.leaves_out(*address)).collect();
        let mut findings = Findings::of(addresses);
        let is_empty = findings.ask(&self.asker, sample).await;
        self.may_skip.store(findings.found == 0, Relaxed);
        is_empty.then(|| findings.skip_the_rest())
    }

    /// `addresses` lie within one /24.
    pub async fn survey(self: Arc<Self>, addresses: RangeInclusive<u32>) -> Findings {
        let (first, mut findings) = (*addresses.start(), Findings::of(&addresses));
        if self.leaves_out(first) {
            return findings;
        }
        let mut sample = Vec::new();
        if self.may_skip.load(Relaxed) && self.zone_is_denied(first, 3).await {
            sample.extend(SAMPLE_OF_A_BLOCK.map(|host| first + host));
            if findings.ask(&self.asker, sample.clone()).await && self.may_skip.load(Relaxed) {
                return findings.skip_the_rest();
            }
            self.may_skip.fetch_and(findings.found == 0, Relaxed);
        }
        let rest = addresses.filter(|address| !sample.contains(address)).collect();
        findings.ask(&self.asker, rest).await;
        findings
    }
}
