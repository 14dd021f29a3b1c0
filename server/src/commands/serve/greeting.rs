//! Tells whoever started the server where it is, and the first time, how to sign in.

use std::net::SocketAddr;

use app::server::Services;
use model::Problem;

use crate::commands::access::{SITE_ADDRESS, sign_in_link};

pub(super) async fn greet(services: &Services, opens_browser: bool) -> Result<(), Problem> {
    let address = services.site.address();
    let mut tx = services.db.begin().await?;
    store::settings::set(&mut tx, SITE_ADDRESS, &address).await?;
    tx.commit().await?;
    let code = services.accounts.first_sign_in_code().await?;
    println!("Cyberscape is at {address}");
    let Some(code) = code else { return Ok(()) };
    let link = sign_in_link(&address, &code);
    println!("Sign in as the owner with this link, which works once:\n\n    {link}\n");
    if let Ok(connection) = std::env::var("SSH_CONNECTION") {
        if services.site.is_local_only() {
            println!("{}", tunnel_advice(&connection, services.site.listen));
        }
    } else if opens_browser && let Err(error) = open::that_detached(&link) {
        tracing::info!(%error, "no browser could be opened");
    }
    Ok(())
}

/// `SSH_CONNECTION` holds the client's address and port, then the server's.
fn tunnel_advice(connection: &str, listen: SocketAddr) -> String {
    let mut server = connection.split(' ').skip(2);
    let (host, ssh_port) = (server.next().unwrap_or("HOST"), server.next().unwrap_or("22"));
    let user = std::env::var("USER").map(|user| user + "@").unwrap_or_default();
    let port = listen.port();
    format!(
        "First run this on your own machine:\n\n    ssh -N -p {ssh_port} -L {port}:{listen} {user}{host}\n"
    )
}
