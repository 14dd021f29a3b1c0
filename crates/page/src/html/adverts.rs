//! Whether an element is an advert, from its name, its label and what it holds. On a page of small
//! ads or vacancies the adverts are the content, so only the plainest marks count there.

use super::Facts;
use crate::lines::split_addresses;

/// Anything with more text is too big to be one advert, whatever it is called.
const MAX_ADVERT_BYTES: usize = 1_500;
const MAX_DOUBTFUL_ADVERT_BYTES: usize = 400;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum AdvertMark {
    #[default]
    None,
    /// A name such as `ad`, which is as often given to content.
    Weak,
    Likely,
    Plain,
}

/// Running totals. The difference between two of them tells what an element holds.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub headings: u32,
    pub main_headings: u32,
    pub links: u32,
    pub paid_links: u32,
    pub pictures: u32,
    pub labels: u32,
}

/// An element that may turn out to be an advert once its contents are known.
pub(super) struct Slot {
    pub mark: AdvertMark,
    pub text_start: usize,
    pub tally: Tally,
}

impl Slot {
    /// `text` is what the element holds, and `now` is the tally at its end.
    pub fn is_advert(&self, name: &str, text: &str, now: Tally, facts: &Facts) -> bool {
        let then = self.tally;
        let (has_label, is_paid) = (now.labels > then.labels, now.paid_links > then.paid_links);
        if (self.mark == AdvertMark::None && !has_label)
            || now.main_headings > then.main_headings
            || text.len() > MAX_ADVERT_BYTES
        {
            return false;
        }
        let (has_link, has_heading) = (now.links > then.links, now.headings > then.headings);
        let is_aside = name.eq_ignore_ascii_case("aside");
        let is_small = text.len() <= MAX_DOUBTFUL_ADVERT_BYTES && now.links - then.links <= 3;
        let mut words = text.lines().map(|line| split_addresses(line).0);
        let price = regex!(r"\p{Sc}|[0-9][.,][0-9]{2}");
        let has_price = words.clone().any(|line| price.is_match(line));
        let looks_like_one = match self.mark {
            AdvertMark::Plain => return true,
            AdvertMark::None if !is_small || !words.next().is_some_and(is_advert_label) => {
                return false;
            }
            _ if is_aside || is_paid => return true,
            AdvertMark::None => has_link,
            _ if has_label => has_link || !has_heading,
            AdvertMark::Likely => !has_price,
            AdvertMark::Weak if !is_small || has_heading || !has_link => false,
            AdvertMark::Weak if now.pictures > then.pictures => !has_price,
            AdvertMark::Weak => !words.any(|line| line.contains(char::is_numeric)),
        };
        let mut titles = [&facts.title, &facts.heading].into_iter().flatten();
        looks_like_one && !titles.any(|title| announces_adverts(title))
    }
}

/// Whether the text is just the word with which publishers label an advert.
pub(super) fn is_advert_label(text: &str) -> bool {
    const LABELS: &str = "\
        ads?|adverts?|advertisements?|advertising|sponsored(?: (?:content|links?|post))?|promoted|\
        ads by .{2,20}|paid content|anzeigen?|werbung|gesponsert|publicités?|sponsorisé|\
        contenu sponsorisé|publicidade?|patrocinado|anuncio|anúncio|pubblicità|sponsorizzato|\
        advertentie|gesponsord|reklam[ae]?|annons|annonse|mainos|hirdetés|publicitate|διαφήμιση|\
        реклама|на правах рекламы|广告|廣告|赞助|推广|広告|スポンサーリンク|pr|광고|إعلان|विज्ञापन|iklan|\
        quảng cáo|โฆษณา";
    text.len() <= 48
        && regex!(format!(r"(?i)^[ (\[【–—-]*(?:{LABELS})[ :)\]】–—-]*$")).is_match(text)
}

/// Whether a title or heading announces a page whose content is advertisements.
fn announces_adverts(title: &str) -> bool {
    regex!(
        "(?i)(?:^| )(?:ads|adverts)(?:$|[ :,])|advertisement|classified|for sale|vacanc|jobs|tender|\
         recruit|marketplace|anzeigen|annonces|anuncios|anúncios|annunci|advertenties|ogłoszenia|\
         объявлен|分类信息|求人"
    )
    .is_match(title)
}

/// Whether an address leads to an advert server or a click counter.
pub(super) fn is_advert_address(address: &str) -> bool {
    regex!(r"(?-u)doubleclick\.net|googlesyndication\.|googleadservices\.|amazon-adsystem\.|/adclick|/adserver?[/.]")
        .is_match(address)
}
