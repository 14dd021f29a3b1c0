//! IRC clients as plain sockets, and pages as their sessions.

#![allow(clippy::unwrap_used)]

use std::net::{Ipv4Addr, SocketAddr};
use std::time::{Duration, Instant};

use accounts::{Accounts, Proof};
use chat::{Chat, PageSession};
use model::Caller;
use model::account::{Role, Secret};
use model::chat::Sanction;
use serde_json::json;
use store::Db;
use store::events::{Follower, Scope};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;

store::on_both_databases!(
    an_irc_client_registers_and_uses_every_command,
    the_page_and_irc_share_rooms_across_processes,
    a_direct_message_reaches_its_two_parties_alone,
    the_owner_decides_on_guests_mutes_and_bans,
    a_topic_keeps_its_first_80_characters,
    an_irc_line_has_8704_bytes,
    commands_past_the_first_100_are_slowed,
    floods_and_revoked_tokens_are_stopped,
);

const PATIENCE: Duration = Duration::from_secs(30);

struct Server {
    chat: Chat,
    accounts: Accounts,
    address: SocketAddr,
    owner: Caller,
}

impl Server {
    async fn start(db: &Db) -> Self {
        let (accounts, listener) =
            (Accounts::new(db), TcpListener::bind("127.0.0.1:0").await.unwrap());
        let (chat, address) = (Chat::new(db, &accounts), listener.local_addr().unwrap());
        tokio::spawn(chat.clone().run());
        tokio::spawn(chat.clone().serve_irc(listener));
        Self { chat, address, owner: Caller::Account(accounts.owner().await.unwrap()), accounts }
    }

    async fn token(&self, name: &str) -> Secret {
        self.accounts
            .token_for(self.accounts.named(name, Role::Member).await.unwrap().id, "")
            .await
            .unwrap()
    }

    async fn dial(&self, lines: &str) -> Irc {
        let mut irc = Irc(BufReader::new(TcpStream::connect(self.address).await.unwrap()));
        irc.send(lines).await;
        irc
    }

    /// In the lobby.
    async fn irc(&self, name: &str) -> Irc {
        let mut irc = self
            .dial(&format!(
                "PASS {}\nNICK {name}\nUSER u 0 * :U\nJOIN #lobby",
                self.token(name).await.0
            ))
            .await;
        irc.until(" 366 ").await;
        irc
    }

    async fn page(&self, name: &str) -> PageSession {
        let proof = Some(Proof::Token(self.token(name).await));
        let mut page = self.chat.enter_page(proof, "", Ipv4Addr::LOCALHOST.into()).await.unwrap();
        page.receive(r##"{"open": "#lobby"}"##).await;
        page
    }
}

struct Irc(BufReader<TcpStream>);

impl Irc {
    async fn send(&mut self, lines: &str) {
        self.0.write_all(format!("{lines}\r\n").as_bytes()).await.unwrap();
    }

    /// All that arrives up to and including a line that holds `text`.
    async fn until(&mut self, text: &str) -> String {
        let mut read = String::new();
        while !read.contains(text) {
            let length = timeout(PATIENCE, self.0.read_line(&mut read))
                .await
                .unwrap_or_else(|_| panic!("no {text:?} in {read}"));
            assert_ne!(length.unwrap(), 0, "closed before {text:?}: {read}");
        }
        read
    }
}

async fn until(page: &mut PageSession, text: &str) -> String {
    let mut read = String::new();
    while !read.contains(text) {
        read += &timeout(PATIENCE, page.next_frame()).await.unwrap().unwrap();
    }
    read
}

async fn an_irc_client_registers_and_uses_every_command(db: Db) {
    let server = Server::start(&db).await;
    server.dial("PASS wrong\nNICK a\nUSER u 0 * :U").await.until(" 464 ").await;
    let mut other = server.irc("other").await;
    let mut irc = server
        .dial(&format!(
            "CAP LS 302\nPASS {}\nNICK Owner\nUSER u 0 * :U",
            server.token("member").await.0
        ))
        .await;
    for (send, expect) in [
        ("JOIN #lobby", " 451 "),
        ("CAP REQ :sasl", "CAP * NAK :sasl"),
        ("CAP END", " 433 * Owner "),
        ("NICK first", " 001 first "),
        ("JOIN #Lobby,#nowhere", " 403 first #nowhere "),
        ("NAMES #lobby", " 353 first = #lobby :first other"),
        ("TOPIC #lobby :News", "first!member@cyberscape TOPIC #lobby :News"),
        ("JOIN #198.41\nLIST", " 322 first #lobby 2 :News"),
        ("WHO #lobby", " 352 first #lobby other "),
        ("NICK second", "NICK :second"),
        ("PING :x y", "PONG cyberscape :x y"),
        ("PRIVMSG nobody :hello", " 401 "),
        ("NOTICE #lobby :\x034,1red\x0f\nPART #lobby\nPRIVMSG #lobby :hello", " 404 "),
        ("DANCE", " 421 "),
        ("JOIN #lobby\nQUIT", "ERROR :"),
    ] {
        irc.send(send).await;
        irc.until(expect).await;
    }
    let seen = other.until(" QUIT ").await;
    for line in [" JOIN #lobby", " TOPIC #lobby :News", " NICK :second", " PART #lobby"] {
        assert!(seen.contains(line), "{line} in {seen}");
    }
    assert!(
        until(&mut server.page("late").await, "opened")
            .await
            .contains(r#""text":"red","tone":"notice""#)
    );
}

async fn the_page_and_irc_share_rooms_across_processes(db: Db) {
    let (one, two) = (Server::start(&db).await, Server::start(&db).await);
    let (mut irc, mut page) = (one.irc("typist").await, two.page("reader").await);
    page.receive(&json!({ "send": ["#lobby", "\u{1}DCC\r\nQUIT :now"] }).to_string()).await;
    let from = ":reader!reader@cyberscape PRIVMSG #lobby";
    let heard = irc.until("now").await;
    let said = Vec::from_iter(heard.lines().filter(|line| !line.contains(" JOIN ")));
    assert_eq!(said, [format!("{from} :DCC"), format!("{from} :QUIT :now")]);
    irc.send("PRIVMSG #lobby :\x01ACTION waves\x01").await;
    until(&mut page, r#""text":"waves","tone":"action""#).await;

    let second = two.page("second").await;
    until(&mut page, r#""name":"second""#).await;
    drop(second);
    while until(&mut page, "present").await.contains("second") {}
}

async fn a_direct_message_reaches_its_two_parties_alone(db: Db) {
    let server = Server::start(&db).await;
    let (mut sender, mut recipient, mut bystander) =
        (server.irc("sender").await, server.irc("recipient").await, server.page("owner").await);
    let mut socket =
        Follower::start(&db, Scope::VisibleTo(server.owner.person_id()), Some(0)).await.unwrap();
    sender.send("PRIVMSG Recipient :in private\nPRIVMSG #lobby :in public").await;
    recipient.until("PRIVMSG recipient :in private").await;
    bystander.receive(r#"{"open": "sender"}"#).await;
    assert!(!(until(&mut bystander, r#"["sender","#).await).contains("in private"));
    assert!(timeout(Duration::from_millis(100), socket.next()).await.is_err());

    let mut later = server.page("recipient").await;
    until(&mut later, r#"["recipient",["sender"]]"#).await;
    later.receive(r#"{"open": "sender"}"#).await;
    until(&mut later, "in private").await;
}

async fn the_owner_decides_on_guests_mutes_and_bans(db: Db) {
    let (server, as_guest) = (Server::start(&db).await, "NICK owner\nUSER u 0 * :U\nJOIN #lobby");
    let (chat, owner) = (&server.chat, &server.owner);
    server.dial(as_guest).await.until("Guests cannot chat").await;
    chat.allow_guests(owner, true).await.unwrap();
    let (mut guest, mut member) = (server.dial(as_guest).await, server.irc("member").await);
    guest.until(" 366 owner|guest ").await;

    let as_member = Caller::Account(server.accounts.named("member", Role::Member).await.unwrap());
    assert!(chat.impose(&as_member, "owner|guest", Sanction::Banned).await.is_err());
    chat.impose(owner, "member", Sanction::Muted).await.unwrap();
    member.send("PRIVMSG #lobby :hello").await;
    member.until("muted you").await;
    chat.impose(owner, "owner|guest", Sanction::Banned).await.unwrap();
    guest.until("ERROR :The owner has banned you").await;
    server.dial("NICK other\nUSER u 0 * :U").await.until("banned").await;

    for (subject, ..) in chat.rules(owner).await.unwrap().sanctions {
        chat.lift(owner, &subject).await.unwrap();
    }
    let mut guest = server.dial("NICK back\nUSER u 0 * :U\nJOIN #lobby").await;
    guest.until(" 366 ").await;
    member.send("PRIVMSG #lobby :hello").await;
    guest.until(":hello").await;
    chat.allow_guests(owner, false).await.unwrap();
    guest.until("ERROR").await;
}

async fn a_topic_keeps_its_first_80_characters(db: Db) {
    let server = Server::start(&db).await;
    let mut irc = server.irc("member").await;
    for length in [80, 81] {
        irc.send(&format!("TOPIC #lobby :{}", "é".repeat(length))).await;
        assert_eq!(irc.until(" TOPIC ").await.matches('é').count(), 80);
    }
}

async fn an_irc_line_has_8704_bytes(db: Db) {
    let mut irc = Server::start(&db).await.irc("member").await;
    for (bytes, answer) in [(8704, "PONG"), (8705, "too long")] {
        irc.send(&format!("@{} PING x", "a".repeat(bytes - "@ PING x\r\n".len()))).await;
        irc.until(answer).await;
    }
}

async fn commands_past_the_first_100_are_slowed(db: Db) {
    let (server, start) = (Server::start(&db).await, Instant::now());
    let mut irc = server.irc("member").await;
    irc.send(&("PING x\n".repeat(119) + "PING last")).await;
    assert_eq!(irc.until("last").await.matches("PONG").count(), 120);
    assert!(start.elapsed() >= Duration::from_secs(2));
}

async fn floods_and_revoked_tokens_are_stopped(db: Db) {
    let server = Server::start(&db).await;
    let mut irc = server.irc("member").await;
    irc.send(&("PRIVMSG #lobby :again\n".repeat(20) + "PING done")).await;
    assert!(!irc.until("PONG").await.contains("too fast"));
    irc.send(&"PRIVMSG #lobby :again\n".repeat(60)).await;
    irc.until("too fast").await;
    let member = Caller::Account(server.accounts.named("member", Role::Member).await.unwrap());
    server
        .accounts
        .revoke(&member, server.accounts.tokens(&member).await.unwrap()[0].id)
        .await
        .unwrap();
    irc.until("ERROR :You have been signed out").await;
}
