use net::testing::{Origin, Page};
use reqwest::Method;
use serde_json::{Value, json};
use store::Dialect;

use crate::instance::Instance;

#[tokio::test]
async fn a_change_reaches_its_owners_socket_and_no_other() {
    for dialect in [Dialect::Sqlite, Dialect::Postgres] {
        let (server, origin) = (Instance::running(dialect).await, Origin::start().await);
        let member = server.run(&["token", "--user", "member"]).await;
        let (mut own, mut other) =
            (server.events(&server.token, 0).await, server.events(&member, 0).await);
        origin.set("/", Page::html("<p>One"));
        let watch =
            server.post("/watches", json!({ "url": origin.url("/"), "interval_seconds": 1 })).await;
        let path = format!("/watches/{}", watch["id"]);
        store::testing::eventually(async || !server.get(&path).await["checked_at"].is_null()).await;
        origin.set("/", Page::html("<p>Two"));

        let change = own.next_of("watch.changed").await.unwrap();
        assert_eq!(change["watch_id"], watch["id"]);
        assert_eq!(
            server.events(&server.token, 0).await.next_of("watch.changed").await.unwrap(),
            change
        );
        assert_eq!(server.get(&format!("{path}/changes")).await["items"][0]["id"], change["id"]);

        // Revoking the token closes its socket, which by then would have had the change.
        let as_member = |method, path: &str| {
            server.http.request(method, format!("{}/api/v1{path}", server.url)).bearer_auth(&member)
        };
        let tokens: Value =
            as_member(Method::GET, "/tokens").send().await.unwrap().json().await.unwrap();
        as_member(Method::DELETE, &format!("/tokens/{}", tokens["items"][0]["id"]))
            .send()
            .await
            .unwrap();
        assert_eq!(other.next_of("watch.changed").await, None);
    }
}

#[tokio::test]
async fn every_refusal_is_a_problem_document() {
    let server = Instance::running(Dialect::Sqlite).await;
    let guest = server.http.get(format!("{}/api/v1/watches", server.url));
    for (request, status) in [
        (server.request(Method::POST, "/watches").body("{"), 400),
        (server.request(Method::GET, "/watches/first"), 400),
        (server.request(Method::GET, "/watches?limit=many"), 400),
        (server.request(Method::GET, "/events"), 400),
        (guest.try_clone().unwrap(), 401),
        (guest.try_clone().unwrap().bearer_auth("wrong"), 401),
        (guest.header("host", "rebound.test"), 403),
        (server.request(Method::GET, "/watches/7"), 404),
        (server.request(Method::GET, "/nothing"), 404),
        (server.request(Method::PUT, "/watches"), 405),
        (server.request(Method::POST, "/watches").body(" ".repeat((2 << 20) + 1)), 413),
        (server.request(Method::POST, "/watches").body("{}"), 422),
    ] {
        let reply = request.send().await.unwrap();
        assert_eq!(reply.status(), status, "{}", reply.url());
        assert_eq!(reply.headers()["content-type"], "application/problem+json");
        assert_eq!(reply.json::<Value>().await.unwrap()["status"], status);
    }
}

#[tokio::test]
async fn the_description_refers_only_to_schemas_that_it_holds() {
    let description = Instance::running(Dialect::Sqlite).await.get("/openapi.json").await;
    assert!(description["paths"]["/api/v1/watches/{id}/check"]["post"].is_object());
    for reference in description.to_string().split("#/components/schemas/").skip(1) {
        let name = reference.split('"').next().unwrap();
        assert!(description["components"]["schemas"][name].is_object(), "{name} is missing");
    }
}

#[tokio::test]
async fn two_instances_on_one_host_keep_their_cookies_apart() {
    let mut names = Vec::new();
    for _ in 0..2 {
        let server = Instance::running(Dialect::Sqlite).await;
        let reply = server.http.get(server.run(&["login"]).await).send().await.unwrap();
        names.push(
            reply.headers()["set-cookie"].to_str().unwrap().split('=').next().unwrap().to_owned(),
        );
    }
    assert_ne!(names[0], names[1]);
}
