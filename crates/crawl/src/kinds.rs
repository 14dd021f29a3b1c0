//! The types of object. A new type is one entry in [`KINDS`].

#[derive(Debug, PartialEq, Eq)]
pub struct Kind {
    pub name: &'static str,
    /// The wider types that it belongs to.
    pub classes: &'static [&'static str],
    extensions: &'static [&'static str],
    /// Beginnings of media types. The first entry that matches is taken.
    media_types: &'static [&'static str],
}

type Words = &'static [&'static str];

const fn kind(name: &'static str, classes: Words, extensions: Words, media_types: Words) -> Kind {
    Kind { name, classes, extensions, media_types }
}

#[rustfmt::skip]
pub static KINDS: &[Kind] = &[
    kind("link", &[], &[], &[]),
    kind("hls", &["live"], &["m3u8"], &["application/vnd.apple.mpegurl", "application/x-mpegurl"]),
    kind("dash", &["live"], &["mpd"], &["application/dash+xml"]),
    kind("playlist", &["live"], &["m3u", "pls", "asx", "ram", "xspf"], &["audio/x-mpegurl", "audio/mpegurl", "audio/x-scpls"]),
    kind("live", &[], &[], &["multipart/x-mixed-replace"]),
    kind("jpeg", &["image"], &["jpg", "jpeg"], &["image/jpeg"]),
    kind("png", &["image"], &["png"], &["image/png"]),
    kind("gif", &["image"], &["gif"], &["image/gif"]),
    kind("webp", &["image"], &["webp"], &["image/webp"]),
    kind("svg", &["image"], &["svg"], &["image/svg"]),
    kind("image", &[], &["avif", "bmp", "ico", "tif", "tiff", "jxl", "heic"], &["image/"]),
    kind("mpeg", &["video"], &["mpg", "mpeg"], &["video/mpeg"]),
    kind("mp4", &["video", "mpeg"], &["mp4", "m4v"], &["video/mp4"]),
    kind("webm", &["video"], &["webm"], &["video/webm"]),
    kind("video", &[], &["mov", "avi", "mkv", "ogv", "wmv", "flv"], &["video/"]),
    kind("mp3", &["audio"], &["mp3"], &["audio/mpeg"]),
    kind("ogg", &["audio"], &["ogg", "oga", "opus"], &["audio/ogg"]),
    kind("wav", &["audio"], &["wav"], &["audio/wav", "audio/x-wav"]),
    kind("flac", &["audio"], &["flac"], &["audio/flac"]),
    kind("audio", &[], &["m4a", "aac", "aiff", "au", "mid", "wma"], &["audio/"]),
    kind("pdf", &["document"], &["pdf"], &["application/pdf"]),
    kind("document", &[], &["doc", "docx", "xls", "xlsx", "ppt", "pptx", "odt", "ods", "odp", "rtf", "epub", "ps"], &["application/msword", "application/vnd.openxml", "application/vnd.oasis", "application/epub"]),
    kind("archive", &[], &["zip", "tar", "tgz", "7z", "rar", "xz", "iso", "dmg", "exe"], &["application/zip", "application/x-tar"]),
    kind("css", &[], &["css"], &["text/css"]),
    kind("script", &[], &["js", "mjs"], &["text/javascript", "application/javascript"]),
    kind("rss", &["feed"], &["rss"], &["application/rss+xml"]),
    kind("atom", &["feed"], &["atom"], &["application/atom+xml"]),
    kind("feed", &[], &[], &["application/feed+json"]),
];

impl Kind {
    pub fn named(name: &str) -> Option<&'static Self> {
        KINDS.iter().find(|kind| kind.name == name)
    }

    pub fn link() -> &'static Self {
        &KINDS[0]
    }

    pub fn of_path(path: &str) -> Option<&'static Self> {
        let extension = path.rsplit_once('.')?.1;
        let has = |kind: &&Self| kind.extensions.iter().any(|e| e.eq_ignore_ascii_case(extension));
        KINDS.iter().find(has)
    }

    pub fn of_media_type(media_type: &str) -> Option<&'static Self> {
        let media_type = media_type.trim().to_ascii_lowercase();
        KINDS.iter().find(|kind| kind.media_types.iter().any(|start| media_type.starts_with(start)))
    }

    pub fn is(&self, name: &str) -> bool {
        self.name == name || self.classes.contains(&name)
    }
}
