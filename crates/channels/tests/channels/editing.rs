//! What is refused on saving, and who may see and reach what.

use model::account::Role;

use super::*;

#[tokio::test]
async fn a_bad_setting_is_refused_with_its_place() {
    let bench = Bench::on_sqlite().await;
    let doubling = format!("{{{{ diff{} }}}}", "|tojson".repeat(40));
    for (field, value, expected) in [
        ("body_template", "Hello\n  {{ dif }}", "line 2, column 6: there is no `dif`"),
        ("body_template", "a\nb\n{{ diff + }}", "line 3"),
        ("title_template", "{{ diff | shout }}", "shout"),
        ("body_template", "{{ '}}' * 999999999 }}", "column 9: `*`"),
        ("body_template", "{%- set a = diff ~ diff %}", "only statements"),
        ("body_template", &doubling, "64 KiB"),
        ("quiet_hours", "late", "22:00-07:00"),
        ("time_zone", "Oslo", "not a time zone"),
        ("url", "tgram://123:hunter2", "tgram://BOT_TOKEN/CHAT"),
        ("url", "pigeon://hunter2", "not supported"),
    ] {
        let mut draft = json!({ "url": bench.origin.url("/") });
        draft[field] = json!(value);
        let refusal = bench.try_add(draft).await.err().expect(value);
        assert_eq!(refusal.field(), Some(field));
        assert!(
            refusal.to_string().contains(expected) && !refusal.to_string().contains("hunter2"),
            "{refusal}"
        );
    }
}

#[tokio::test]
async fn a_template_words_the_change_and_page_text_is_not_one() {
    let bench = Bench::on_sqlite().await;
    let body =
        r#"{"new": {{ diff_added | tojson }}{% if words_removed > 0 %}, "cut": true{% endif %} }"#;
    bench.origin.set("/raw", Page::new(200, ""));
    let url = format!("post://{}/raw?+X-Key=abc", bench.origin.address());
    bench.try_add(json!({ "url": url, "body_template": body })).await.unwrap();
    let _worker = bench.run();
    bench.change(1, "Shop", r#"{{ 1 + 1 }} "quoted""#).await;
    bench.wait_for(1, DeliveryState::Sent).await;
    assert_eq!(bench.bodies("/raw"), [json!({ "new": r#"{{ 1 + 1 }} "quoted""# })]);
    let request = &bench.origin.received()[0];
    assert_eq!(
        (request.header("x-key"), request.header("content-type")),
        (Some("abc"), Some("application/json"))
    );
}

#[tokio::test]
async fn secrets_are_not_shown_again_and_channels_are_private() {
    let bench = Bench::on_sqlite().await;
    let made = bench.try_add(json!({ "url": bench.origin.url("/hunter2") })).await.unwrap();
    let listed = json!(bench.channels.list(&bench.owner).await.unwrap()).to_string();
    assert!(
        !listed.contains("hunter2") && !listed.contains(&made.signing_secret.unwrap()),
        "{listed}"
    );

    let entry = bench.channels.test(&bench.owner, made.id).await.unwrap();
    let member = Caller::Account(bench.accounts.named("member", Role::Member).await.unwrap());
    assert!(matches!(bench.channels.test(&member, made.id).await, Err(Problem::NotFound(_))));
    assert!(matches!(bench.channels.remove(&member, made.id).await, Err(Problem::NotFound(_))));
    assert!(matches!(bench.channels.retry(&member, entry.id).await, Err(Problem::NotFound(_))));
    assert!(bench.channels.deliveries(&member, Paging::default()).await.unwrap().items.is_empty());
}

#[tokio::test]
async fn a_member_cannot_reach_loopback_by_any_channel() {
    let bench = Bench::on_sqlite().await;
    let member = Caller::Account(bench.accounts.named("member", Role::Member).await.unwrap());
    let port = bench.origin.address().port();
    bench.dns.set("inner.test", &["127.0.0.1"]);
    for scheme in ["json", "mailto"] {
        let draft =
            || from_value(json!({ "url": format!("{scheme}://inner.test:{port}") })).unwrap();
        assert!(
            bench
                .channels
                .create(&member, draft())
                .await
                .err()
                .unwrap()
                .to_string()
                .contains("loopback")
        );
        // An import looks nothing up, so there the guard speaks on sending.
        bench.channels.adopt(&member, draft()).await.unwrap();
        let id = bench.channels.list(&member).await.unwrap().pop().unwrap().id;
        assert!(
            bench.channels.test(&member, id).await.unwrap().error.unwrap().contains("loopback")
        );
    }
    assert!(bench.origin.received().is_empty());
}
