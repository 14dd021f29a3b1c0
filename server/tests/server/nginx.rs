//! `deploy/nginx.conf`, in a real nginx with TLS.

use std::path::Path;

use reqwest::header::{CONNECTION, COOKIE, ORIGIN, SET_COOKIE, UPGRADE};
use store::Dialect;
use store::testing::{Scratch, eventually};
use tokio::io::AsyncReadExt;
use tokio::process::{Child, Command};

use crate::instance::Instance;

const NAME: &str = "map.example.org";

async fn start_nginx(folder: &Path, port: u16, upstream: &str) -> Child {
    let certify = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout privkey.pem -out fullchain.pem \
         -subj /CN={NAME} -addext subjectAltName=DNS:{NAME} -addext basicConstraints=CA:FALSE"
    );
    let made =
        Command::new("openssl").args(certify.split_whitespace()).current_dir(folder).output();
    assert!(made.await.unwrap().status.success());
    let site = include_str!("../../../deploy/nginx.conf")
        .replace("listen 443", &format!("listen 127.0.0.1:{port}"))
        .replace("/etc/ssl/cyberscape/", "")
        .replace("http://127.0.0.1:8420", upstream);
    let scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path {kind};"));
    let whole = format!(
        "daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {} {site} }}",
        scratch.concat()
    );
    std::fs::write(folder.join("nginx.conf"), whole).unwrap();
    let mut nginx = Command::new("nginx");
    nginx
        .args(["-e", "stderr", "-c", "nginx.conf", "-p"])
        .arg(folder)
        .kill_on_drop(true)
        .spawn()
        .unwrap()
}

#[tokio::test]
async fn signing_in_uploads_and_sockets_work_behind_it() {
    let mut server = Instance::stopped(Scratch::new(Dialect::Sqlite).await).await;
    let free = || std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let (outer, inner) = (free(), free().to_string());
    let site = format!("https://{NAME}:{}", outer.port());
    let serve =
        ["serve", "--no-open", "--listen", &inner, "--public-url", &site, "--forwarded-for"];
    let _process = crate::instance::Process::start(&mut server.command(&serve)).await;
    let folder = server.scratch.folder.path();
    let _nginx = start_nginx(folder, outer.port(), &format!("http://{inner}")).await;
    let certificate =
        reqwest::Certificate::from_pem(&std::fs::read(folder.join("fullchain.pem")).unwrap());
    let client = reqwest::Client::builder()
        .no_proxy()
        .resolve(NAME, outer)
        .redirect(reqwest::redirect::Policy::none());
    (server.http, server.url) =
        (client.tls_certs_only([certificate.unwrap()]).build().unwrap(), site.clone());
    eventually(async || server.http.get(format!("{site}/healthz")).send().await.is_ok()).await;

    let signed_in = server.http.get(server.run(&["login"]).await).send().await.unwrap();
    let cookie = signed_in.headers()[SET_COOKIE].to_str().unwrap();
    assert!(cookie.contains("Secure"));
    let as_browser = |request: reqwest::RequestBuilder| {
        request.header(COOKIE, cookie.split(';').next().unwrap()).header(ORIGIN, &site).send()
    };
    let upgrade = (server.http.get(format!("{site}/api/v1/events")))
        .header(CONNECTION, "upgrade")
        .header(UPGRADE, "websocket")
        .header("sec-websocket-version", "13")
        .header("sec-websocket-key", "AAAAAAAAAAAAAAAAAAAAAA==");
    let mut socket = as_browser(upgrade).await.unwrap().upgrade().await.unwrap();

    // Over the 1 MB that nginx takes by default.
    let file = format!("{}11.0.0.1 a.example\n", "11.0.0.2 b.example\n".repeat(60_000));
    let upload = server.http.post(format!("{site}/api/v1/survey/imports")).body(file);
    as_browser(upload).await.unwrap().error_for_status().unwrap();
    let mut frame = [0; 256];
    let length = socket.read(&mut frame).await.unwrap();
    assert!(String::from_utf8_lossy(&frame[..length]).contains("job.updated"));
}
