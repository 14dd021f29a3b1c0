//! Webhooks, signed as the Standard Webhooks specification says.

use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use model::Timestamp;
use net::{HeaderMap, Method};
use serde_json::{Value, json};
use sha2::Sha256;

use super::http::set_header;
use super::{Attempt, Failure, Message};
use crate::notice::Notice;
use crate::target::Shape;

const SECRET_PREFIX: &str = "whsec_";

pub fn new_signing_secret() -> String {
    let mut key = [0; 24];
    getrandom::fill(&mut key).expect("the system gives random bytes");
    format!("{SECRET_PREFIX}{}", BASE64_STANDARD.encode(key))
}

fn signature(secret: &str, signed: &str) -> Option<String> {
    let key = BASE64_STANDARD.decode(secret.strip_prefix(SECRET_PREFIX)?).ok()?;
    let mac = Hmac::<Sha256>::new_from_slice(&key).ok()?.chain_update(signed);
    Some(format!("v1,{}", BASE64_STANDARD.encode(mac.finalize().into_bytes())))
}

fn payload(message: &Message) -> Value {
    let event = |notice: &Notice| json!({ "type": notice.kind, "timestamp": notice.at, "data": notice.facts });
    let mut payload = match &message.notices[..] {
        [one] => event(one),
        many => json!({
            "type": "digest",
            "timestamp": many.last().map(|notice| notice.at),
            "data": { "events": many.iter().map(event).collect::<Value>() },
        }),
    };
    for (name, text) in [
        ("id", &message.id),
        ("title", &message.title),
        ("message", &message.body),
        ("link", &message.link),
    ] {
        payload[name] = text.as_str().into();
    }
    payload
}

impl Attempt<'_> {
    pub(super) async fn webhook(
        &self,
        shape: Shape,
        is_put: bool,
        headers: &HeaderMap,
        extra: &[(String, String)],
    ) -> Result<(), Failure> {
        let mut payload = payload(self.message);
        extra.iter().for_each(|(name, value)| payload[name] = value.as_str().into());
        let text = || self.message.body.clone();
        let (content_type, body) = match shape {
            Shape::Json => ("application/json", payload.to_string()),
            Shape::Form => {
                let fields = payload
                    .as_object()
                    .into_iter()
                    .flatten()
                    .filter_map(|(name, value)| Some((name, value.as_str()?)));
                (
                    "application/x-www-form-urlencoded",
                    url::form_urlencoded::Serializer::new(String::new())
                        .extend_pairs(fields)
                        .finish(),
                )
            }
            Shape::Text
                if serde_json::from_str::<Value>(&text()).is_ok_and(|json| json.is_object()) =>
            {
                ("application/json", text())
            }
            Shape::Text => ("text/plain; charset=utf-8", text()),
        };
        let (id, now) = (&self.message.id, (Timestamp::now().millis() / 1000).to_string());
        let signature = signature(self.signing_secret, &format!("{id}.{now}.{body}"));
        let signature = signature
            .ok_or_else(|| Failure::lasting("The signing secret is damaged. Make a new one."))?;
        let mut request = self.request(self.target.url.clone(), content_type, body);
        request.method = if is_put { Method::PUT } else { Method::POST };
        request.basic_auth.clone_from(&self.target.login);
        request.headers.extend(headers.clone());
        set_header(&mut request, "webhook-id", id)?;
        set_header(&mut request, "webhook-timestamp", &now)?;
        set_header(&mut request, "webhook-signature", &signature)?;
        self.exchange(&request).await.map(drop)
    }
}
