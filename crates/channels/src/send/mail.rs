//! E-mail, as plain text and as HTML, to an address that the guard has cleared.

use lettre::message::MultiPart;
use lettre::transport::smtp;
use lettre::transport::smtp::authentication::{Credentials, Mechanism};
use lettre::transport::smtp::client::{AsyncSmtpConnection, TlsParameters};
use lettre::transport::smtp::extension::ClientId;
use quick_xml::escape::escape;

use super::{Attempt, Failure, Message, PATIENCE};
use crate::target::{Mail, Security};

fn html(message: &Message) -> String {
    let line = |line: &str| {
        let style = match line.get(..2) {
            Some("+ ") => "background:#dcf5e0;color:#0b3d18",
            Some("- ") => "background:#fde3e1;color:#5c1410",
            _ => "",
        };
        format!(
            "<div style=\"white-space:pre-wrap;min-height:1em;{style}\">{}</div>\n",
            escape(line)
        )
    };
    let lines: String = message.body.lines().map(line).collect();
    format!(
        "<!doctype html>\n{lines}<p><a href=\"{}\">Open in Cyberscape</a></p>\n",
        escape(&message.link)
    )
}

fn compose(mail: &Mail, message: &Message) -> Result<lettre::Message, lettre::error::Error> {
    let mut email = lettre::Message::builder()
        .from(mail.from.clone())
        .subject(&message.title)
        .message_id(Some(format!("<{}@{}>", message.id, mail.from.email.domain())));
    email = mail.to.iter().fold(email, |email, to| email.to(to.clone()));
    email = mail.cc.iter().fold(email, |email, cc| email.cc(cc.clone()));
    email = mail.bcc.iter().fold(email, |email, bcc| email.bcc(bcc.clone()));
    email.multipart(MultiPart::alternative_plain_html(
        format!("{}\n\n{}\n", message.body, message.link),
        html(message),
    ))
}

impl From<smtp::Error> for Failure {
    fn from(error: smtp::Error) -> Self {
        let is_final = error.is_permanent() || error.is_client();
        Self { is_final, ..Self::passing(format!("Sending the mail failed: {error}")) }
    }
}

impl Attempt<'_> {
    pub(super) async fn mail(&self, mail: &Mail) -> Result<(), Failure> {
        let late = |_| Failure::passing("The mail server did not answer in time. Check the port.");
        tokio::time::timeout(PATIENCE, self.converse(mail)).await.map_err(late)?
    }

    async fn converse(&self, mail: &Mail) -> Result<(), Failure> {
        let email = compose(mail, self.message).map_err(Failure::lasting)?;
        let (host, hello) = (self.target.url.host_str().unwrap_or_default(), ClientId::default());
        let tls = || {
            let name = host.trim_matches(['[', ']']).into();
            TlsParameters::builder(name)
                .dangerous_accept_invalid_certs(self.target.accepts_any_certificate)
                .dangerous_accept_invalid_hostnames(self.target.accepts_any_certificate)
                .build()
        };
        let cleared = self.sender.fetcher.guard().clear(host, &self.reach).await?;
        let addresses: Vec<_> = cleared
            .dialable()
            .map(|address| std::net::SocketAddr::new(address, mail.port))
            .collect();
        let from_the_start = (mail.security == Security::Tls).then(tls).transpose()?;
        let mut connection = AsyncSmtpConnection::connect_tokio1(
            &addresses[..],
            Some(PATIENCE / 3),
            &hello,
            from_the_start,
            None,
        )
        .await?;
        // A password is not sent in the clear to a server that offers better.
        if mail.security == Security::StartTls
            || (self.target.login.is_some() && connection.can_starttls())
        {
            connection.starttls(tls()?, &hello).await?;
        }
        if let Some(login) = &self.target.login {
            let credentials = Credentials::new(login.user.clone(), login.password.clone());
            connection.auth(&[Mechanism::Plain, Mechanism::Login], &credentials).await?;
        }
        connection.send(email.envelope(), &email.formatted()).await?;
        _ = tokio::time::timeout(PATIENCE / 20, connection.quit()).await;
        Ok(())
    }
}
