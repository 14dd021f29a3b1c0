//! What each element means for the text of a page.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// `html`, `head` and `body`, whose tags may be left out.
    Root,
    /// Emphasis, which is part of the sentence around it.
    Emphasis,
    /// Any other element that stays in its line.
    Inline,
    /// An inline element that reads as a word of its own even with no space around it.
    Control,
    Link,
    Time,
    /// A block that groups others, and so may be an advert's slot.
    Section,
    Block,
    Paragraph,
    Heading,
    /// `li`, `dt`, `dd` and `option`, each closed by the next.
    Item,
    List,
    Preformatted,
    Table,
    Row,
    Cell,
    Break,
    Image,
    Input,
    /// Shows another file, and has an end tag.
    Frame,
    /// Shows another file, and has none.
    Source,
    /// `meta`, `link`, `base` and other elements with no contents.
    Void,
    Noscript,
    /// Its contents are never shown.
    Unseen,
    Svg,
}

impl Role {
    pub fn of(name: &str) -> Self {
        let mut buffer = [0; 10];
        let Some(lower) = buffer.get_mut(..name.len()) else { return Self::Inline };
        for (lower, byte) in lower.iter_mut().zip(name.bytes()) {
            *lower = byte.to_ascii_lowercase();
        }
        match &*lower {
            b"html" | b"head" | b"body" => Self::Root,
            b"b" | b"strong" | b"em" | b"i" | b"u" | b"mark" | b"sup" | b"sub" => Self::Emphasis,
            b"button" | b"label" | b"textarea" => Self::Control,
            b"a" => Self::Link,
            b"time" => Self::Time,
            b"div" | b"aside" | b"section" | b"article" | b"figure" | b"center" => Self::Section,
            b"address" | b"blockquote" | b"caption" | b"details" | b"dialog" | b"fieldset"
            | b"figcaption" | b"footer" | b"form" | b"header" | b"hgroup" | b"legend" | b"main"
            | b"nav" | b"search" | b"summary" | b"marquee" => Self::Block,
            b"p" => Self::Paragraph,
            b"h1" | b"h2" | b"h3" | b"h4" | b"h5" | b"h6" => Self::Heading,
            b"li" | b"dt" | b"dd" | b"option" => Self::Item,
            b"ul" | b"ol" | b"dl" | b"menu" | b"dir" | b"select" => Self::List,
            b"pre" | b"listing" | b"xmp" | b"plaintext" => Self::Preformatted,
            b"table" => Self::Table,
            b"tr" => Self::Row,
            b"td" | b"th" => Self::Cell,
            b"br" | b"hr" => Self::Break,
            b"img" => Self::Image,
            b"input" => Self::Input,
            b"iframe" | b"video" | b"audio" | b"object" => Self::Frame,
            b"embed" | b"source" | b"frame" | b"area" => Self::Source,
            b"meta" | b"link" | b"base" | b"col" | b"wbr" | b"param" | b"track" | b"basefont"
            | b"bgsound" | b"keygen" => Self::Void,
            b"noscript" => Self::Noscript,
            b"template" | b"datalist" | b"rp" => Self::Unseen,
            b"svg" => Self::Svg,
            _ => Self::Inline,
        }
    }

    pub fn is_void(self) -> bool {
        matches!(self, Self::Break | Self::Image | Self::Input | Self::Source | Self::Void)
    }

    pub fn starts_a_line(self) -> bool {
        matches!(
            self,
            Self::Section
                | Self::Block
                | Self::Paragraph
                | Self::Heading
                | Self::Item
                | Self::List
                | Self::Preformatted
                | Self::Table
                | Self::Row
                | Self::Break
        )
    }
}
