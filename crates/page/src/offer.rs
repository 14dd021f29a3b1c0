//! The price and stock that a page declares in JSON-LD, microdata or OpenGraph, in that order.

use model::rules::{Amount, Offer};
use serde_json::Value;

use crate::lines::split_addresses;

/// The first price, currency and availability among a page's microdata and OpenGraph properties.
#[derive(Default)]
pub(crate) struct Properties {
    microdata: Offer,
    open_graph: Offer,
}

impl Properties {
    pub fn wants(name: &str) -> bool {
        name.contains("rice") || name.ends_with("availability")
    }

    pub fn note(&mut self, name: &str, value: &str) {
        let (offer, name) = match name.split_once(':') {
            Some(("og" | "product", name)) => (&mut self.open_graph, name),
            _ => (&mut self.microdata, name),
        };
        match name {
            "price" | "lowPrice" | "price:amount" => {
                offer.price = offer.price.or(declared_amount(value))
            }
            "priceCurrency" | "price:currency" if offer.currency.is_none() => {
                offer.currency = currency(value)
            }
            "availability" => offer.in_stock = offer.in_stock.or(in_stock(value)),
            _ => {}
        }
    }
}

pub(crate) fn declared(json_ld: &[&str], properties: &Properties) -> Option<Offer> {
    // Shops paste descriptions with raw line breaks into their JSON.
    let blocks = json_ld.iter().filter(|block| block.contains("ffer"));
    let blocks = blocks
        .filter_map(|block| serde_json::from_str(&block.replace(['\n', '\r', '\t'], " ")).ok());
    let from_json = blocks.filter_map(|block: Value| in_json_ld(&block));
    let sources =
        from_json.take(1).chain([properties.microdata.clone(), properties.open_graph.clone()]);
    let offer = sources.reduce(|first, next| Offer {
        price: first.price.or(next.price),
        currency: first.currency.or(next.currency),
        in_stock: first.in_stock.or(next.in_stock),
    })?;
    (offer.price.is_some() || offer.in_stock.is_some()).then_some(offer)
}

fn listed(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// The page's own product, and not those it merely lists or recommends.
fn in_json_ld(value: &Value) -> Option<Offer> {
    listed(value).iter().find_map(|thing| {
        let variants = listed(&thing["hasVariant"]).iter().map(|variant| &variant["offers"]);
        let is_offer = thing["@type"].as_str().is_some_and(|kind| kind.ends_with("Offer"));
        let offers = variants.chain([&thing["offers"]]).chain(is_offer.then_some(thing));
        cheapest(offers.flat_map(listed))
            .or_else(|| ["@graph", "mainEntity"].iter().find_map(|key| in_json_ld(thing.get(key)?)))
    })
}

/// The cheapest offer that can be bought, or else the cheapest.
fn cheapest<'a>(offers: impl Iterator<Item = &'a Value>) -> Option<Offer> {
    let read = |offer: &Value| {
        let specifications = listed(&offer["priceSpecification"]).iter();
        let current = specifications.filter(|specification| specification["priceType"].is_null());
        let sources = || [offer].into_iter().chain(current.clone());
        let amount = |value: &Value| {
            value.as_f64().map(Amount::from).or_else(|| declared_amount(value.as_str()?))
        };
        let inner = offer
            .get("offers")
            .and_then(|inner| cheapest(listed(inner).iter()))
            .unwrap_or_default();
        Offer {
            price: sources()
                .find_map(|s| amount(&s["price"]).or(amount(&s["lowPrice"])))
                .or(inner.price),
            currency: sources()
                .find_map(|s| currency(s["priceCurrency"].as_str()?))
                .or(inner.currency),
            in_stock: offer["availability"].as_str().and_then(in_stock).or(inner.in_stock),
        }
    };
    let offers = offers.map(read).filter(|offer| offer.price.is_some() || offer.in_stock.is_some());
    offers.min_by_key(|offer| (offer.in_stock == Some(false), offer.price.is_none(), offer.price))
}

fn currency(code: &str) -> Option<String> {
    let code = code.trim();
    (code.len() == 3 && code.bytes().all(|byte| byte.is_ascii_alphabetic()))
        .then(|| code.to_ascii_uppercase())
}

fn in_stock(availability: &str) -> Option<bool> {
    let name = availability.rsplit(['/', ':']).next()?.replace([' ', '_'], "").to_ascii_lowercase();
    match &*name {
        "instock"
        | "instoreonly"
        | "onlineonly"
        | "limitedavailability"
        | "preorder"
        | "presale"
        | "madetoorder"
        | "availablefororder" => Some(true),
        "outofstock" | "oos" | "soldout" | "discontinued" | "backorder" | "reserved" => Some(false),
        _ => None,
    }
}

/// Schema.org asks for a plain decimal, and shops write whatever they show.
fn declared_amount(text: &str) -> Option<Amount> {
    let plain = text.trim().parse::<f64>().ok().filter(|number| number.is_finite());
    plain.map(Amount::from).or_else(|| written_amount(text))
}

/// Four digits after a mark are a fraction, whose first three would pass for thousands.
const NUMBER: &str =
    r"(?:[0-9]+(?:[.,'’\s][0-9]{3})*[.,][0-9]{4,}|[0-9]+(?:[.,'’\s][0-9]{3})*(?:[.,][0-9]+)?)";

/// The first number in the text, written `1,299.00`, `1.299,00` or `1 299`.
fn written_amount(text: &str) -> Option<Amount> {
    let number = regex!(NUMBER).find(text)?.as_str();
    let decimal =
        number.rfind(['.', ',']).filter(|&at| number.len() - at != 4 || number[..at].eq("0"));
    let (whole, fraction) = number.split_at(decimal.unwrap_or(number.len()));
    let digits = |part: &str| part.replace(|character: char| !character.is_ascii_digit(), "");
    format!("{}.{}0", digits(whole), digits(fraction)).parse::<f64>().ok().map(Amount::from)
}

/// The price in a compared text: the first number beside a currency, or else the first number.
pub(crate) fn price_in(text: &str) -> Option<Amount> {
    // In "Model 15 $799" the sign belongs to what follows it.
    let priced = regex!(format!(
        r"{NUMBER} \p{{Sc}}({NUMBER})|\p{{Sc}} ?{NUMBER}|{NUMBER} ?(?:\p{{Sc}}|EUR|USD|GBP|CHF|zł|kr|円|元)"
    ));
    let lines = || text.lines().map(|line| split_addresses(line).0);
    let beside_currency = lines().find_map(|line| {
        let found = priced.captures(line)?;
        written_amount(found.get(1).or(found.get(0))?.as_str())
    });
    beside_currency.or_else(|| lines().find_map(written_amount))
}

pub(crate) const IN_STOCK: &str = "In stock";

/// The text that is compared when only price and stock are.
pub(crate) fn as_text(offer: &Offer) -> String {
    let currency = offer.currency.as_deref().unwrap_or_default();
    let price = offer.price.map(|price| format!("Price: {price} {currency}").trim_end().to_owned());
    let stock =
        offer.in_stock.map(|is_in| if is_in { IN_STOCK } else { "Out of stock" }.to_owned());
    price.into_iter().chain(stock).collect::<Vec<_>>().join("\n")
}
