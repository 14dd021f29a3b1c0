//! Ranges of the map as XML, CSV or JSON, a page at a time. `docs/export.md` gives the formats.

use std::collections::VecDeque;
use std::net::Ipv4Addr;
use std::str::FromStr;

use atlas::look::{Levels, class_of};
use atlas::streets::Way;
use atlas::{Prefix, hilbert};
use futures::{Stream, StreamExt, stream};
use model::Problem;
use model::spreadsheet::guarded;
use quick_xml::escape::escape;
use serde_json::{Value, json};
use world::{ListedBuilding, Viewer};

use crate::{City, WornWay};

const LOTS_PER_PAGE: usize = 2000;
const MOST_RANGES: usize = 64;
const COLUMNS: [&str; 16] = [
    "kind",
    "address",
    "x",
    "y",
    "edge",
    "names",
    "hits",
    "left",
    "centre",
    "right",
    "hits_class",
    "names_class",
    "first_seen",
    "last_seen",
    "asn",
    "network",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Xml,
    Csv,
    Json,
}

impl FromStr for Format {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let known = [Self::Xml, Self::Csv, Self::Json]
            .into_iter()
            .find(|format| format.extension() == text);
        known.ok_or_else(|| Problem::invalid("format", "The format is xml, csv or json."))
    }
}

/// A building, street or intersection: an object whose keys are among [`COLUMNS`].
type Record = Value;

pub(crate) fn text_of(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        // XML 1.0 cannot carry control characters, even escaped.
        Value::String(text) => {
            text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
        }
        Value::Array(items) => items.iter().map(text_of).collect::<Vec<_>>().join(" "),
        other => other.to_string(),
    }
}

impl Format {
    pub fn extension(self) -> &'static str {
        ["xml", "csv", "json"][self as usize]
    }

    pub fn content_type(self) -> &'static str {
        ["application/xml", "text/csv; charset=utf-8", "application/json"][self as usize]
    }

    fn head(self, ranges: &[Prefix], levels: &Levels) -> String {
        let (ranges, levels) = (json!(ranges), json!(levels));
        match self {
            Self::Xml => {
                let levels = ["hits", "names", "streets", "intersections"]
                    .map(|kind| format!(" {kind}=\"{}\"", text_of(&levels[kind])));
                format!(
                    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<cyberscape version=\"1\" ranges=\"{}\">\n  <levels{}/>\n",
                    text_of(&ranges),
                    levels.concat()
                )
            }
            Self::Csv => COLUMNS.join(",") + "\r\n",
            Self::Json => format!("{{\"ranges\":{ranges},\"levels\":{levels},\"items\":["),
        }
    }

    fn tail(self) -> &'static str {
        ["</cyberscape>\n", "", "\n]}\n"][self as usize]
    }

    fn write(self, records: &[Record], are_first: bool) -> Result<Vec<u8>, csv::Error> {
        let text: String = match self {
            Self::Xml => records.iter().map(element).collect(),
            Self::Json => {
                let comma = |index| if are_first && index == 0 { "" } else { "," };
                records
                    .iter()
                    .zip(0..)
                    .map(|(record, index)| format!("{}\n{record}", comma(index)))
                    .collect()
            }
            Self::Csv => {
                let mut builder = csv::WriterBuilder::new();
                let mut rows = builder.terminator(csv::Terminator::CRLF).from_writer(Vec::new());
                for record in records {
                    rows.write_record(COLUMNS.map(|column| guarded(&text_of(&record[column]))))?;
                }
                return Ok(rows.into_inner().map_err(|error| error.into_error())?);
            }
        };
        Ok(text.into_bytes())
    }
}

fn element(record: &Record) -> String {
    let present = COLUMNS[1..].iter().filter(|&&key| key != "names" && !record[key].is_null());
    let attributes: String =
        present.map(|key| format!(" {key}=\"{}\"", escape(text_of(&record[key])))).collect();
    let names = record["names"].as_array().into_iter().flatten();
    let names: String =
        names.map(|name| format!("<name>{}</name>", escape(text_of(name)))).collect();
    let kind = text_of(&record["kind"]);
    format!("  <{kind}{attributes}>{names}</{kind}>\n")
}

fn way_record(
    WornWay { lot, way, hits: [left, centre, right] }: WornWay,
    levels: &Levels,
) -> Record {
    let (at, hits) = (hilbert::lot_of(lot), left + centre + right);
    let (kind, edge, thresholds) = match way {
        Way::North => ("street", Some("north"), &levels.streets),
        Way::West => ("street", Some("west"), &levels.streets),
        Way::Intersection => ("intersection", None, &levels.intersections),
    };
    json!({
        "kind": kind, "address": lot, "x": at.x, "y": at.y, "edge": edge, "hits": hits,
        "left": left, "centre": centre, "right": right, "hits_class": class_of(thresholds, hits),
    })
}

/// Addresses that are still to be read, for their buildings or for their ways.
struct Pending {
    span: (u32, u32),
    is_buildings: bool,
}

struct Export {
    city: City,
    viewer: Viewer,
    format: Format,
    levels: Levels,
    pending: VecDeque<Pending>,
    has_begun: bool,
}

impl City {
    /// Buildings first, then streets and intersections, each in address order.
    pub async fn export(
        &self,
        viewer: Viewer,
        mut ranges: Vec<Prefix>,
        format: Format,
    ) -> Result<impl Stream<Item = Result<Vec<u8>, Problem>> + use<>, Problem> {
        if !(1..=MOST_RANGES).contains(&ranges.len()) {
            return Err(Problem::invalid("range", format!("Name 1 to {MOST_RANGES} ranges.")));
        }
        ranges.sort_unstable();
        ranges.dedup_by(|later, earlier| earlier.covers(*later));
        let levels = self.look().await?.levels;
        let fixed = |text: String| stream::iter([Ok(text.into_bytes())]);
        let head = fixed(format.head(&ranges, &levels));
        let pending = [true, false].into_iter().flat_map(|is_buildings| {
            ranges
                .iter()
                .map(move |range| Pending { span: (range.first(), range.last()), is_buildings })
        });
        let export = Export {
            city: self.clone(),
            viewer,
            format,
            levels,
            pending: pending.collect(),
            has_begun: false,
        };
        Ok(head
            .chain(stream::try_unfold(export, Export::next_page))
            .chain(fixed(format.tail().into())))
    }
}

impl Export {
    async fn next_page(mut self) -> Result<Option<(Vec<u8>, Self)>, Problem> {
        let Some(Pending { span, is_buildings }) = self.pending.pop_front() else {
            return Ok(None);
        };
        let (reached, records): (Option<Ipv4Addr>, Vec<_>) = if is_buildings {
            let page = self.city.world.buildings(self.viewer, span, LOTS_PER_PAGE).await?;
            (
                page.last().map(|last| last.address),
                page.into_iter().map(|one| self.building(one)).collect(),
            )
        } else {
            let page = self.city.worn_ways(span, LOTS_PER_PAGE).await?;
            (
                page.last().map(|last| last.lot),
                page.into_iter().map(|way| way_record(way, &self.levels)).collect(),
            )
        };
        if let Some(reached) = reached.map(Ipv4Addr::to_bits).filter(|&reached| reached < span.1) {
            self.pending.push_front(Pending { span: (reached + 1, span.1), is_buildings });
        }
        let bytes = self.format.write(&records, !self.has_begun);
        self.has_begun |= !records.is_empty();
        Ok(Some((bytes.map_err(|error| Problem::Internal(error.to_string()))?, self)))
    }

    fn building(&self, building: ListedBuilding) -> Record {
        let ListedBuilding { address, names, hits, first_seen, last_seen } = building;
        let (at, routes) = (hilbert::lot_of(address), self.city.world.base_map());
        let network = routes.route_of(address).map(|route| route.network);
        json!({
            "kind": "building", "address": address, "x": at.x, "y": at.y, "hits": hits,
            "hits_class": class_of(&self.levels.hits, hits),
            "names_class": class_of(&self.levels.names, names.len() as u64), "names": names,
            "first_seen": first_seen, "last_seen": last_seen,
            "asn": network.map(|network| network.asn), "network": network.map(|network| network.name),
        })
    }
}
