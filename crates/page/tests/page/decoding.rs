//! Encodings, in a browser's order.

use encoding_rs::{
    BIG5, EUC_KR, Encoding, GBK, KOI8_R, SHIFT_JIS, UTF_8, WINDOWS_1251, WINDOWS_1252,
};

use crate::{fetched, read};

#[test]
fn the_mark_beats_the_header_which_beats_the_declaration_which_beats_the_guess() {
    let late = format!("<!--{}--><meta charset=koi8-r><p>да", " ".repeat(3000));
    let table: [(&str, &'static Encoding, &str); 11] = [
        ("text/html; charset=koi8-r", UTF_8, "\u{FEFF}<p>é"),
        ("text/html;Charset=\"KOI8-R\"", KOI8_R, "<meta charset=utf-8><p>да"),
        ("text/html; charset=nonsense", EUC_KR, "<META CHARSET='ks_c_5601-1987'><p>똠방"),
        ("text/html; charset=iso-8859-1", WINDOWS_1252, "<p>€ “a”"),
        (
            "text/html",
            BIG5,
            "<!-- <meta charset=utf-8> --><meta content='text/html; charset=big5' http-equiv=content-type>臺",
        ),
        ("text/html", UTF_8, "<meta charset=utf-16><p>é"),
        ("text/html", KOI8_R, &late),
        ("application/xml", GBK, "<?xml version='1.0' encoding='gb2312'?><a>玥</a>"),
        ("text/html", UTF_8, "<p>é"),
        ("", WINDOWS_1251, "<p>Музей открыт каждый день, кроме понедельника."),
        ("text/plain", SHIFT_JIS, "休館日は毎週月曜日です。ご注意ください。"),
    ];
    for (content_type, encoding, source) in table {
        let body = encoding.encode(source).0;
        assert_eq!(
            page::decode(fetched(content_type, &body)),
            source.trim_start_matches('\u{FEFF}')
        );
    }
}

#[test]
fn utf_16_is_text_and_not_a_binary_file() {
    let body: Vec<u8> = "\u{FEFF}<p>crème".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read("text/html", &body).unwrap().text, "crème");
}
