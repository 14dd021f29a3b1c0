//! One attempt to send one message. Every connection passes the guard.

mod chat;
mod http;
mod mail;
mod matrix;
mod message;
mod webhook;

use std::time::Duration;

pub(crate) use message::{Limit, Message};
use net::{Fetcher, Reach};
use url::Url;
pub(crate) use webhook::new_signing_secret;

use crate::target::{Service, Target};

const PATIENCE: Duration = Duration::from_secs(20);

pub(crate) struct Failure {
    pub reason: String,
    /// Trying again would not help.
    pub is_final: bool,
    pub retry_after: Option<Duration>,
}

impl Failure {
    pub fn lasting(reason: impl ToString) -> Self {
        Self { reason: reason.to_string(), is_final: true, retry_after: None }
    }

    pub fn passing(reason: impl ToString) -> Self {
        Self { is_final: false, ..Self::lasting(reason) }
    }
}

impl From<net::DialError> for Failure {
    fn from(error: net::DialError) -> Self {
        Self { is_final: matches!(error, net::DialError::Refused { .. }), ..Self::passing(error) }
    }
}

#[derive(Clone)]
pub(crate) struct Sender {
    pub fetcher: Fetcher,
    pub hosted_at: Option<Url>,
    matrix_sessions: matrix::Sessions,
}

pub(crate) struct Attempt<'a> {
    pub sender: &'a Sender,
    pub target: &'a Target,
    pub message: &'a Message,
    pub reach: Reach,
    pub signing_secret: &'a str,
}

impl Sender {
    pub fn new(fetcher: &Fetcher) -> Self {
        Self { fetcher: fetcher.clone(), hosted_at: None, matrix_sessions: Default::default() }
    }

    pub fn target(&self, typed: &str) -> Result<Target, String> {
        let mut target = Target::parse(typed)?;
        if let Some(mock) = self.hosted_at.as_ref().filter(|_| target.is_hosted) {
            let real = std::mem::replace(&mut target.url, mock.clone());
            target.url.set_path(real.path());
            target.url.set_query(real.query());
        }
        Ok(target)
    }
}

impl Target {
    /// The least time between two messages. These services ask for about one a second.
    pub fn gap(&self) -> Duration {
        match self.service {
            Service::Slack { .. } | Service::Telegram | Service::Discord { .. } => {
                Duration::from_secs(1)
            }
            _ => Duration::ZERO,
        }
    }
}

impl Attempt<'_> {
    /// `reached` has a bit for each recipient that has the message, and is not sent it again.
    pub async fn send(&self, reached: &mut u32) -> Result<(), Failure> {
        let mut refusal = Ok(());
        for index in 0..self.target.recipients.len().max(1) {
            if *reached & (1 << index) != 0 {
                continue;
            }
            match self.send_to(self.target.recipients.get(index).map_or("", String::as_str)).await {
                Ok(()) => *reached |= 1 << index,
                // A chat that is gone must not keep the message from the others.
                Err(failure) if failure.is_final => refusal = Err(failure),
                failed => return failed,
            }
        }
        refusal
    }

    async fn send_to(&self, recipient: &str) -> Result<(), Failure> {
        let message = self.message;
        let body = match &self.target.service {
            Service::Mail(mail) => return self.mail(mail).await,
            Service::Matrix => return self.matrix(recipient).await,
            Service::Webhook { shape, is_put, headers, extra } => {
                return self.webhook(*shape, *is_put, headers, extra).await;
            }
            Service::Discord { name } => chat::discord(message, name.as_deref()),
            Service::Slack { name } => chat::slack(message, name.as_deref(), recipient),
            Service::Telegram => chat::telegram(message, recipient),
            Service::Ntfy { priority, tags } => chat::ntfy(message, recipient, *priority, tags),
            Service::Gotify { .. } => chat::gotify(message),
            Service::Pushover { user, token, devices } => {
                chat::pushover(message, user, token, devices)
            }
        };
        let mut request = self.json_request(self.target.url.clone(), body);
        if let Service::Gotify { token } = &self.target.service {
            http::set_header(&mut request, "x-gotify-key", token)?;
        }
        if let Some(token) = &self.target.bearer {
            http::set_bearer(&mut request, token)?;
        }
        request.basic_auth.clone_from(&self.target.login);
        match self.exchange(&request).await? {
            // Slack's API refuses with status 200.
            reply if reply["ok"] == false => Err(Failure::lasting(http::explanation(&reply))),
            _ => Ok(()),
        }
    }
}
