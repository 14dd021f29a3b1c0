//! Lists, CSV and workbooks.

use super::*;

#[test]
fn a_list_keeps_commas_in_addresses_and_takes_tags() {
    let list = read(
        "\u{feff}# mine\r\nhttp://a.test/x,1,2.html\r\n\r\nb.test/?at=1,2 news, big sale\r\noops\r\n",
    );
    assert_eq!(
        drafts(&list),
        json!([{ "url": "http://a.test/x,1,2.html" }, { "url": "b.test/?at=1,2", "tags": ["news", "big sale"] }])
    );
    assert_eq!(left_out(&list), ["oops"]);
}

#[test]
fn a_table_reads_the_same_however_it_is_saved() {
    let expected =
        json!([{ "url": "http://a.test/", "title": "Café, bar", "interval_seconds": 5400 }]);
    let utf_16 = "\u{feff}url\ttitle\tinterval\nhttp://a.test/\tCafé, bar\t1h 30min"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for file in [
        b"url,title,interval_seconds\nhttp://a.test/,\"Caf\xc3\xa9, bar\",\"5,400\"\n".to_vec(),
        "sep=;\r\nMy pages;;\r\n;;\r\nName; URL ;Interval (h)\r\nCafé, bar; http://a.test/ ;1,5\r\n;;\r\n".into(),
        "Adresse;Name;interval (min)\nhttp://a.test/;Café, bar;90".into(),
        "```csv\nurl|title|interval\nhttp://a.test/|Café, bar|90 min\n```\n".into(),
        utf_16,
    ] {
        let list = read(&file);
        assert_eq!((drafts(&list), left_out(&list)), (expected.clone(), vec![]), "{}", String::from_utf8_lossy(&file));
    }
}

#[test]
fn what_a_table_leaves_unclear_is_reported() {
    let list = read("url,interval,owner\nhttp://a.test/,5,me\n,,lost\n");
    assert_eq!(drafts(&list), json!([{ "url": "http://a.test/" }]));
    assert_eq!(left_out(&list), ["interval", "lost", "owner"]);
}

const TYPES: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

fn text(at: &str, text: &str) -> String {
    format!(r#"<c r="{at}" t="inlineStr"><is><t>{text}</t></is></c>"#)
}

/// Its cell B2 links to a page.
fn workbook(rows: &str) -> Vec<u8> {
    let relation = |kind, target| {
        format!(
            r#"<Relationships><Relationship Id="r1" Type="{TYPES}/{kind}" Target="{target}"/></Relationships>"#
        )
    };
    let sheet = format!(
        r#"<worksheet xmlns:r="{TYPES}"><sheetData>{rows}</sheetData>
           <hyperlinks><hyperlink ref="B2" r:id="r1"/></hyperlinks></worksheet>"#
    );
    let workbook = format!(
        r#"<workbook xmlns:r="{TYPES}"><sheets><sheet name="One" sheetId="1" r:id="r1"/></sheets></workbook>"#
    );
    zipped(&[
        ("_rels/.rels", relation("officeDocument", "xl/workbook.xml").as_bytes()),
        ("xl/workbook.xml", workbook.as_bytes()),
        ("xl/_rels/workbook.xml.rels", relation("worksheet", "worksheets/sheet1.xml").as_bytes()),
        ("xl/worksheets/sheet1.xml", sheet.as_bytes()),
        ("xl/worksheets/_rels/sheet1.xml.rels", relation("hyperlink", "http://a.test/").as_bytes()),
    ])
}

#[test]
fn a_workbook_gives_its_cells_and_links() {
    let file = workbook(&format!(
        r#"<row r="1">{}{}</row><row r="2">{}<c r="C2"><v>10</v></c></row><row r="1048576">{}</row>"#,
        text("B1", "URL"),
        text("C1", "Interval (min)"),
        text("B2", "The shop"),
        text("XFD1048576", "far"),
    ));
    assert_eq!(drafts(&read(file)), json!([{ "url": "http://a.test/", "interval_seconds": 600 }]));
}

#[test]
fn the_first_64_columns_of_a_sheet_are_read() {
    for (column, title) in [("BL", json!("Pier")), ("BM", json!(null))] {
        let row = |n, first, last| {
            let cells = text(&format!("B{n}"), first) + &text(&format!("{column}{n}"), last);
            format!(r#"<row r="{n}">{cells}</row>"#)
        };
        let file = workbook(&(row(1, "URL", "Title") + &row(2, "The shop", "Pier")));
        assert_eq!(drafts(&read(file))[0]["title"], title);
    }
}
