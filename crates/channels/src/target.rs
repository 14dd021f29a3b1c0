//! Where a channel's address leads. No error repeats any of the address, which is a secret.

use lettre::message::Mailbox;
use net::{BasicAuth, HeaderMap, HeaderName, HeaderValue};
use url::Url;

use crate::typed::{Typed, address, decode};

const MOST_RECIPIENTS: usize = 32;

pub(crate) struct Target {
    pub service: Service,
    /// For e-mail, only its host counts.
    pub url: Url,
    /// Whether the host is the service's own, rather than one that the user runs.
    pub is_hosted: bool,
    pub login: Option<BasicAuth>,
    pub bearer: Option<String>,
    /// Chats, topics or rooms, each of which takes a request.
    pub recipients: Vec<String>,
    pub accepts_any_certificate: bool,
}

pub(crate) enum Service {
    Discord { name: Option<String> },
    Slack { name: Option<String> },
    Telegram,
    Ntfy { priority: Option<u8>, tags: Vec<String> },
    Gotify { token: String },
    Pushover { user: String, token: String, devices: String },
    Matrix,
    Mail(Box<Mail>),
    Webhook { shape: Shape, is_put: bool, headers: HeaderMap, extra: Vec<(String, String)> },
}

pub(crate) struct Mail {
    pub port: u16,
    pub security: Security,
    pub from: Mailbox,
    pub to: Vec<Mailbox>,
    pub cc: Vec<Mailbox>,
    pub bcc: Vec<Mailbox>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Security {
    None,
    StartTls,
    Tls,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    Json,
    Form,
    /// The message's text is the whole body.
    Text,
}

impl Target {
    pub fn parse(text: &str) -> Result<Self, String> {
        const KNOWN: &str = "Use an address that starts with https://, discord://, slack://, tgram://, ntfy://, gotify://, pover://, matrix://, mailto://, json://, post:// or form://.";
        let text = text.trim();
        let typed = Typed::split(text).ok_or(KNOWN)?;
        let (target, form) = match typed.scheme.strip_suffix('s').unwrap_or(&typed.scheme) {
            "http" => (native(text, &typed), "https://host/path"),
            "discord" => {
                (discord(typed.host, &typed.segments, &typed), "discord://[name@]ID/TOKEN")
            }
            "slack" => (slack(&typed), "slack://[name@]A/B/C[/channel]"),
            "tgram" => (
                telegram(typed.host, typed.recipients(&typed.segments)),
                "tgram://BOT_TOKEN/CHAT[/CHAT]",
            ),
            "ntfy" => {
                (ntfy(&typed), "ntfy://TOPIC or ntfy[s]://[user:pass@|token@]host[:port]/TOPIC")
            }
            "gotify" => (gotify(&typed), "gotify[s]://host[:port][/path]/TOKEN"),
            "pover" => (pushover(&typed), "pover://USER@TOKEN[/device]"),
            "matrix" => (
                matrix(&typed),
                "matrix[s]://TOKEN@host[:port]/!ROOM, or with user:pass@ and /#alias",
            ),
            "mailto" => (
                mail(&typed),
                "mailto[s]://user:pass@domain[:port]?smtp=host&from=a@b.org&to=c@d.org",
            ),
            "json" => (webhook(&typed, Shape::Json), "json[s]://host[:port]/path"),
            "form" => (webhook(&typed, Shape::Form), "form[s]://host[:port]/path"),
            "post" | "put" => (webhook(&typed, Shape::Text), "post[s]://host[:port]/path"),
            _ => return Err(format!("This kind of channel is not supported. {KNOWN}")),
        };
        let mut target = target.ok_or(format!(
            "Write this address as {form}, with any / ? or @ in a password percent-encoded."
        ))?;
        target.accepts_any_certificate = !target.is_hosted && typed.accepts_any_certificate();
        if target.recipients.len() > MOST_RECIPIENTS {
            return Err(format!("A channel takes at most {MOST_RECIPIENTS} recipients."));
        }
        Ok(target)
    }

    fn new(service: Service, url: Url) -> Self {
        Self {
            service,
            url,
            is_hosted: false,
            login: None,
            bearer: None,
            recipients: Vec::new(),
            accepts_any_certificate: false,
        }
    }

    fn hosted<'a>(
        service: Service,
        host: &str,
        path: impl IntoIterator<Item = &'a str>,
    ) -> Option<Self> {
        Some(Self { is_hosted: true, ..Self::new(service, address("https", host, path)?) })
    }

    fn to(self, recipients: Vec<String>) -> Option<Self> {
        (!recipients.is_empty()).then_some(Self { recipients, ..self })
    }

    /// A name with a password, or else a token.
    fn signed_in(mut self, typed: &Typed) -> Self {
        match (typed.user.clone(), typed.password.clone()) {
            (Some(user), Some(password)) => self.login = Some(BasicAuth { user, password }),
            (user, password) => self.bearer = typed.option("token").or(user).or(password),
        }
        self
    }

    pub fn service_name(&self) -> &'static str {
        match self.service {
            Service::Discord { .. } => "Discord",
            Service::Slack { .. } => "Slack",
            Service::Telegram => "Telegram",
            Service::Ntfy { .. } => "ntfy",
            Service::Gotify { .. } => "Gotify",
            Service::Pushover { .. } => "Pushover",
            Service::Matrix => "Matrix",
            Service::Mail(_) => "E-mail",
            Service::Webhook { .. } => "Webhook",
        }
    }

    /// Safe to show.
    pub fn destination(&self) -> String {
        match &self.service {
            Service::Mail(mail) => {
                let to: Vec<_> = mail.to.iter().map(|to| to.email.to_string()).collect();
                format!("E-mail to {}", to.join(", "))
            }
            _ => format!("{} at {}", self.service_name(), self.url.host_str().unwrap_or_default()),
        }
    }
}

/// The address that a service gives out itself, or else any webhook.
fn native(text: &str, typed: &Typed) -> Option<Target> {
    let mut url = net::parse_page_address(text).ok()?;
    let login = BasicAuth::take_from(&mut url);
    let path: Vec<&str> = typed.segments.iter().map(String::as_str).collect();
    let host = url.host_str()?.trim_start_matches("ptb.").trim_start_matches("canary.");
    match (host, &path[..], typed.option("token")) {
        ("discord.com" | "discordapp.com", [.., "webhooks", id, token], _) => {
            discord(id, &[(*token).into()], typed)
        }
        ("hooks.slack.com", ["services", ..], _) => {
            Target::hosted(Service::Slack { name: None }, host, path)
        }
        ("api.telegram.org", [bot, ..], _) => {
            telegram(bot, Vec::from_iter(typed.option("chat_id")))
        }
        ("ntfy.sh", ..) => ntfy(typed),
        (_, [base @ .., "message"], Some(token)) => Some(Target::new(
            Service::Gotify { token },
            typed.at(base.iter().copied().chain(["message"]))?,
        )),
        _ => {
            let service = Service::Webhook {
                shape: Shape::Json,
                is_put: false,
                headers: HeaderMap::new(),
                extra: Vec::new(),
            };
            Some(Target { login, ..Target::new(service, url) })
        }
    }
}

fn discord(id: &str, token: &[String], typed: &Typed) -> Option<Target> {
    let path = ["api", "webhooks", id, token.first().filter(|_| !id.is_empty())?];
    let mut target =
        Target::hosted(Service::Discord { name: typed.user.clone() }, "discord.com", path)?;
    let thread = typed.option("thread_id").or(typed.option("thread"));
    // Without `wait`, Discord answers before it knows whether the message is accepted.
    target
        .url
        .query_pairs_mut()
        .append_pair("wait", "true")
        .extend_pairs(thread.map(|id| ("thread_id", id)));
    Some(target)
}

fn slack(typed: &Typed) -> Option<Target> {
    let service = Service::Slack { name: typed.user.clone() };
    if typed.host.starts_with("xox") {
        let bot = Target::hosted(service, "slack.com", ["api", "chat.postMessage"])?;
        return Target { bearer: Some(typed.host.into()), ..bot }
            .to(typed.recipients(&typed.segments));
    }
    let [b, c, channels @ ..] = &typed.segments[..] else { return None };
    let hook = Target::hosted(service, "hooks.slack.com", ["services", typed.host, b, c])?;
    Some(Target { recipients: typed.recipients(channels), ..hook })
}

fn telegram(token: &str, chats: Vec<String>) -> Option<Target> {
    let bot = format!("bot{}", decode(token.trim_start_matches("bot")));
    Target::hosted(Service::Telegram, "api.telegram.org", [&bot, "sendMessage"])
        .filter(|_| bot.contains(':'))?
        .to(chats)
}

fn ntfy(typed: &Typed) -> Option<Target> {
    let priority = typed.option("priority").and_then(|priority| {
        let named = ["min", "low", "default", "high", "max"]
            .iter()
            .zip(1..)
            .find(|(name, _)| **name == priority);
        named.map(|(_, number)| number).or(priority.parse().ok())
    });
    let tags =
        typed.option("tags").iter().flat_map(|tags| tags.split(',')).map(Into::into).collect();
    let (service, mut topics) =
        (Service::Ntfy { priority, tags }, typed.recipients(&typed.segments));
    let host_is_topic =
        topics.is_empty() && !typed.host.is_empty() && !typed.host.contains(['.', ':']);
    topics.extend(host_is_topic.then(|| typed.host.into()));
    let target = match host_is_topic || typed.host == "ntfy.sh" {
        true => Target::hosted(service, "ntfy.sh", [])?,
        false => Target::new(service, typed.at([])?),
    };
    target.signed_in(typed).to(topics)
}

fn gotify(typed: &Typed) -> Option<Target> {
    let (token, base) = typed.segments.split_last()?;
    let url = typed.at(base.iter().map(String::as_str).chain(["message"]))?;
    Some(Target::new(Service::Gotify { token: token.clone() }, url))
}

fn pushover(typed: &Typed) -> Option<Target> {
    let (user, devices) = (typed.user.clone()?, typed.recipients(&typed.segments).join(","));
    Target::hosted(
        Service::Pushover { user, token: typed.host.into(), devices },
        "api.pushover.net",
        ["1", "messages.json"],
    )
}

fn matrix(typed: &Typed) -> Option<Target> {
    let target =
        Target::new(Service::Matrix, typed.at(["_matrix", "client", "v3"])?).signed_in(typed);
    let server =
        target.url.host_str().filter(|_| target.login.is_some() || target.bearer.is_some())?;
    let whole = |room: String| match room.chars().next() {
        Some('!') => room,
        _ if room.contains(':') => format!("#{}", room.trim_start_matches('#')),
        _ => format!("#{}:{server}", room.trim_start_matches('#')),
    };
    let rooms = typed.recipients(&typed.segments).into_iter().map(whole).collect();
    target.to(rooms)
}

fn mail(typed: &Typed) -> Option<Target> {
    let port_in = |host: &str| host.rsplit_once(':').and_then(|(_, port)| port.parse().ok());
    let domain = typed.at([])?.host_str()?.to_owned();
    let provider = match &*domain {
        "gmail.com" | "googlemail.com" => Some("smtp.gmail.com"),
        "outlook.com" | "hotmail.com" | "live.com" => Some("smtp-mail.outlook.com"),
        "yahoo.com" => Some("smtp.mail.yahoo.com"),
        "fastmail.com" => Some("smtp.fastmail.com"),
        "icloud.com" => Some("smtp.mail.me.com"),
        _ => None,
    }
    .filter(|_| typed.option("smtp").is_none());
    let server = typed.option("smtp").or(provider.map(Into::into)).unwrap_or(domain.clone());
    let port = port_in(&server)
        .or(port_in(typed.host))
        .or(typed.option("port").and_then(|port| port.parse().ok()));
    let (security, usual_port) = match typed.option("mode").as_deref() {
        Some("ssl") => (Security::Tls, 465),
        None if port == Some(465) => (Security::Tls, 465),
        Some("starttls") => (Security::StartTls, 587),
        None if typed.is_secure() || provider.is_some() => (Security::StartTls, 587),
        None | Some("insecure") => (Security::None, 25),
        Some(_) => return None,
    };
    let user = typed.option("user").or(typed.user.clone());
    let in_domain =
        |user: &str| if user.contains('@') { user.into() } else { format!("{user}@{domain}") };
    let own = in_domain(user.as_deref().unwrap_or("cyberscape"));
    let mut from: Mailbox = match typed.option("from") {
        Some(name) if !name.contains('@') => Mailbox::new(Some(name), own.parse().ok()?),
        from => from.unwrap_or(own.clone()).parse().ok()?,
    };
    from.name = typed
        .option("name")
        .or(from.name)
        .or(Some("Cyberscape".into()))
        .map(|name| name.replace(char::is_control, " "));
    let boxes = |list: String| -> Option<Vec<Mailbox>> {
        list.split(',').filter(|one| !one.is_empty()).map(|one| one.trim().parse().ok()).collect()
    };
    let mut to = boxes(typed.recipients(&typed.segments).join(","))?;
    to.extend(to.is_empty().then(|| Mailbox::new(None, from.email.clone())));
    let [cc, bcc] = ["cc", "bcc"].map(|name| boxes(typed.option(name).unwrap_or_default()));
    let login = user.zip(typed.option("pass").or(typed.password.clone()));
    let login = login.map(|(user, password)| BasicAuth {
        user: if provider.is_some() { own } else { user },
        password,
    });
    let mail = Mail { port: port.unwrap_or(usual_port), security, from, to, cc: cc?, bcc: bcc? };
    Some(Target { login, ..Target::new(Service::Mail(mail.into()), address("http", &server, [])?) })
}

/// In the query, `+name=` is a header and `:name=` a field of the body.
fn webhook(typed: &Typed, shape: Shape) -> Option<Target> {
    let (mut url, mut headers, mut extra) = (typed.at([])?, HeaderMap::new(), Vec::new());
    url.set_path(typed.raw_path);
    for (name, value) in &typed.query {
        match name.split_at_checked(1) {
            Some(("+", name)) => {
                _ = headers
                    .insert(HeaderName::try_from(name).ok()?, HeaderValue::try_from(value).ok()?)
            }
            Some((":", name)) => extra.push((name.into(), value.clone())),
            _ if matches!(&**name, "verify" | "method") => {}
            _ => _ = url.query_pairs_mut().append_pair(name.trim_start_matches('-'), value),
        }
    }
    let is_put = typed.scheme.starts_with("put")
        || typed.option("method").is_some_and(|method| method.eq_ignore_ascii_case("put"));
    let login = typed
        .user
        .clone()
        .map(|user| BasicAuth { user, password: typed.password.clone().unwrap_or_default() });
    Some(Target { login, ..Target::new(Service::Webhook { shape, is_put, headers, extra }, url) })
}
