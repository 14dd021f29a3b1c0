use net::testing::{Origin, Page};
use serde_json::{Value, json};
use store::Dialect;

use crate::instance::Instance;

/// One page that draws `content`, and can draw itself as the form `/Again`.
fn pdf(content: &str, made_at: &str) -> String {
    let resources = "/Resources << /Font << /F 5 0 R >> /XObject << /Again 4 0 R >> >>";
    let objects = [
        "<< /Type /Catalog /Pages 2 0 R >>".into(),
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>".into(),
        format!(
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents 4 0 R {resources} >>"
        ),
        format!(
            "<< /Subtype /Form {resources} /Length {} >>\nstream\n{content}\nendstream",
            content.len()
        ),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>".into(),
        format!("<< /CreationDate (D:{made_at}) >>"),
    ];
    let (mut file, mut table) =
        (String::from("%PDF-1.4\n"), String::from("xref\n0 7\n0000000000 65535 f \n"));
    for (index, object) in objects.iter().enumerate() {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{} 0 obj\n{object}\nendobj\n", index + 1);
    }
    format!(
        "{file}{table}trailer\n<< /Size 7 /Root 1 0 R /Info 6 0 R >>\nstartxref\n{}\n%%EOF",
        file.len()
    )
}

#[tokio::test]
async fn a_pdf_is_compared_by_its_text_and_a_broken_one_fails_alone() {
    let (server, origin) = (Instance::running(Dialect::Sqlite).await, Origin::start().await);
    let id = server.post("/watches", json!({ "url": origin.url("/"), "paused": true })).await["id"]
        .clone();
    let saying = |words: &str| format!("BT /F 12 Tf 50 700 Td ({words}) Tj ET");
    for (file, expected) in [
        (pdf(&saying("Closes in May"), "20260101"), "baseline"),
        (pdf(&saying("Closes in May"), "20260202"), "unchanged"),
        (pdf("/Again Do", "20260202"), "error"),
        ("%PDF-1.4 and nothing more".into(), "error"),
        (pdf(&saying("Closes in June"), "20260202"), "changed"),
    ] {
        origin.set("/", Page::new(200, file).header("content-type", "application/pdf"));
        let checked = server.post(&format!("/watches/{id}/check"), Value::Null).await;
        assert_eq!(checked["outcome"], expected, "{checked}");
    }
    assert!(server.get("/changes").await.to_string().contains("June"));
}
