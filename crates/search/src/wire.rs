//! The XML that mediators exchange, as section 4 of `docs/xml-ql.md` gives it.

use std::time::Duration;

use model::Problem;
use model::search::{SourceReport, SourceStatus};
use serde::Deserialize;
use serde::de::IntoDeserializer;
use tokio::time::Instant;
use xmlql::{Document, Element, Part, escape};

use crate::engine::{
    Asked, Contribution, DEFAULT_TIMEOUT, Inquiry, LONGEST_TIMEOUT, MOST_LAYERS, is_partial,
};
use crate::sources::decode_xml;

const LONGEST_ID_BYTES: usize = 200;

/// A start tag without its `>`.
pub(crate) fn start(out: &mut String, name: &str, attributes: &[(&str, &str)]) {
    out.extend(["<", name]);
    for (name, value) in attributes {
        out.extend([" ", name, "=\""]);
        escape(out, value, true);
        out.push('"');
    }
}

fn escaped(text: &str) -> String {
    let mut out = String::new();
    escape(&mut out, text, false);
    out
}

pub(crate) fn write_request(inquiry: &Inquiry, timeout: Duration) -> String {
    let (method, text) = match &inquiry.asked {
        Asked::XmlQl(query) => ("query", query.source()),
        Asked::Words(words) => ("search", &**words),
    };
    format!(
        "<request object=\"QueryMed\" method=\"{method}\" return=\"string\"><parameter order=\"1\" name=\"para\"><SysPara>\
         <qid>{}</qid><maxlayer>{}</maxlayer><timeout>{}</timeout><parts>true</parts></SysPara></parameter>\
         <parameter order=\"2\" name=\"QueryStatement\"><string>{}</string></parameter></request>",
        escaped(&inquiry.id),
        inquiry.layers_left - 1,
        timeout.as_millis(),
        escaped(text)
    )
}

/// Also returns whether the caller wants parts, to combine them with others.
pub(crate) fn read_request(body: &[u8]) -> Result<(Inquiry, bool), Problem> {
    let refuse = |why: String| Problem::invalid("request", why);
    let document = Document::parse(&decode_xml(body))
        .map_err(|error| refuse(format!("The request is not well-formed XML. {error}")))?;
    let request = document.root();
    let parameter = |name| {
        let found = request.children().find_map(|parameter| parameter.child(name));
        found
            .filter(|_| request.name() == "request")
            .ok_or_else(|| refuse(format!("The request has no <{name}> parameter.")))
    };
    let (settings, statement) = (parameter("SysPara")?, parameter("string")?);
    let setting = |name| settings.child(name).map(Element::own_text);
    let number = |name| {
        setting(name)
            .map(str::parse::<u64>)
            .transpose()
            .map_err(|_| refuse(format!("<{name}> must be a whole number.")))
    };
    let id = setting("qid").filter(|id| (1..=LONGEST_ID_BYTES).contains(&id.len()));
    if statement.children().next().is_some() {
        return Err(refuse("The query must be character data: put it in a CDATA section.".into()));
    }
    let words = match request.attribute("method").unwrap_or("query") {
        "query" => false,
        "search" => true,
        other => return Err(refuse(format!("There is no method “{other}”."))),
    };
    let inquiry = Inquiry {
        id: id
            .ok_or_else(|| refuse(format!("<qid> must hold 1 to {LONGEST_ID_BYTES} bytes.")))?
            .into(),
        asked: Asked::parse(statement.own_text(), words)?,
        deadline: Instant::now()
            + number("timeout")?
                .map_or(DEFAULT_TIMEOUT, Duration::from_millis)
                .min(LONGEST_TIMEOUT),
        layers_left: number("maxlayer")?.unwrap_or_default().min(MOST_LAYERS.into()) as u32,
        is_watched: false,
    };
    Ok((inquiry, setting("parts") == Some("true")))
}

/// `content` is the answer's root element, or what [`write_parts`] gives.
pub(crate) fn write_response(sources: &[SourceReport], content: &str) -> String {
    let mut out = format!("<response partial=\"{}\"><sources>", sources.iter().any(is_partial));
    sources.iter().for_each(|report| write_report(&mut out, report));
    out.extend(["</sources>", content, "</response>"]);
    out
}

fn write_report(out: &mut String, report: &SourceReport) {
    let status = format!("{:?}", report.status).to_lowercase();
    let (rows, ms, documents) = (
        report.rows.to_string(),
        report.ms.to_string(),
        report.documents.as_ref().map(|names| names.join("\n")),
    );
    let mut attributes =
        vec![("name", &*report.name), ("status", &status), ("rows", &rows), ("ms", &ms)];
    attributes.extend(report.error.as_deref().map(|error| ("error", error)));
    attributes.extend(documents.as_deref().map(|names| ("documents", names)));
    start(out, "source", &attributes);
    out.push('>');
    report.sources.iter().for_each(|below| write_report(out, below));
    out.push_str("</source>");
}

/// Markup goes in attributes, where its white space is kept exactly.
pub(crate) fn write_parts(parts: &[Part]) -> String {
    let mut out = String::from("<xmlql.parts>");
    for Part { block, keys, rows, xml } in parts {
        start(
            &mut out,
            "part",
            &[("block", &block.to_string()), ("rows", &rows.to_string()), ("xml", xml)],
        );
        out.push('>');
        keys.iter().for_each(|key| out.extend(["<key>", &escaped(key), "</key>"]));
        out.push_str("</part>");
    }
    out + "</xmlql.parts>"
}

pub(crate) fn read_response(body: &[u8], asked: &Asked) -> Result<Contribution, String> {
    let document = Document::parse(&decode_xml(body)).map_err(|error| error.to_string())?;
    let response = Some(document.root())
        .filter(|root| root.name() == "response")
        .ok_or("it is not a <response>.")?;
    let sources: Vec<_> =
        response.child("sources").map(|sources| read_reports(sources, 0)).unwrap_or_default();
    let parts = match (response.child("xmlql.parts"), asked) {
        (Some(parts), _) => {
            parts.children().map(read_part).collect::<Option<_>>().ok_or("a part is damaged.")?
        }
        // Another implementation, which gives a finished answer.
        (None, Asked::XmlQl(query)) if query.is_plain_list() => {
            let root = response
                .child("results")
                .or(response.children().skip(1).last())
                .ok_or("it holds no answer.")?;
            vec![Part {
                block: 0,
                keys: Vec::new(),
                rows: root.children().count(),
                xml: root.content_xml(),
            }]
        }
        (None, _) => {
            return Err("it lacks the keys needed to order or group it with others.".into());
        }
    };
    let is_silently_partial =
        response.attribute("partial") == Some("true") && !sources.iter().any(is_partial);
    let report = SourceReport {
        status: if is_silently_partial { SourceStatus::Partial } else { SourceStatus::Ok },
        rows: parts.iter().fold(0, |rows: u64, part: &Part| rows.saturating_add(part.rows as u64)),
        sources,
        ..SourceReport::default()
    };
    Ok(Contribution { parts, whole: None, report })
}

fn read_part(part: Element) -> Option<Part> {
    let number = |name| part.attribute(name)?.parse::<u32>().ok().map(|number| number as usize);
    let keys = part.children().map(|key| key.own_text().into()).collect();
    Some(Part {
        block: number("block")?,
        rows: number("rows")?,
        keys,
        xml: part.attribute("xml")?.into(),
    })
    .filter(Part::is_well_formed)
}

fn read_reports(parent: Element, depth: u32) -> Vec<SourceReport> {
    let read = |source: Element| {
        let number =
            |name| source.attribute(name).and_then(|text| text.parse().ok()).unwrap_or_default();
        let status: Result<_, serde::de::value::Error> = SourceStatus::deserialize(
            source.attribute("status").unwrap_or("ok").into_deserializer(),
        );
        SourceReport {
            name: source.attribute("name").unwrap_or_default().into(),
            status: status.unwrap_or(SourceStatus::Error),
            rows: number("rows"),
            ms: number("ms"),
            error: source.attribute("error").map(Into::into),
            documents: source
                .attribute("documents")
                .map(|names| names.lines().map(Into::into).collect()),
            sources: read_reports(source, depth + 1),
        }
    };
    parent
        .children()
        .filter(|child| child.name() == "source" && depth <= MOST_LAYERS)
        .map(read)
        .collect()
}
