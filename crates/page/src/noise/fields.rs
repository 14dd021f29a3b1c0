//! Fields of JSON and XML documents that describe the reply rather than its subject.

use model::rules::NoiseKind;

/// The kind of noise that a field of this name holds, if it is outside any list of records.
/// `timestamp`, `updated` and `duration` are not here: they are often the very thing watched.
pub(crate) fn noise_in_field(name: &str) -> Option<NoiseKind> {
    const LONGEST: usize = 24;
    if name.len() > LONGEST {
        return None;
    }
    let letters = name.chars().filter(|c| !matches!(c, '_' | '-')).map(|c| c.to_ascii_lowercase());
    let name: String = letters.collect();
    let unitless =
        ["ms", "millis", "seconds", "utc"].iter().find_map(|unit| name.strip_suffix(unit));
    match unitless.unwrap_or(&name) {
        "lastbuilddate" | "generatedat" | "generatedon" | "renderedat" | "servedat"
        | "servertime" | "servertimestamp" | "currenttime" | "requesttime" | "requestedat"
        | "responsedate" => Some(NoiseKind::Clock),
        "took" | "qtime" | "querytime" | "rendertime" | "generationtime" | "executiontime" => {
            Some(NoiseKind::RenderTime)
        }
        "elapsed" | "processingtime" | "responsetime" if name.ends_with("ms") => {
            Some(NoiseKind::RenderTime)
        }
        "requestid" | "xrequestid" | "reqid" | "traceid" | "correlationid" | "nonce" | "csrf"
        | "csrftoken" | "xsrftoken" => Some(NoiseKind::Token),
        _ => None,
    }
}
