//! Matrix: sign in, find the room, and send under a transaction id, so that a repeat is dropped.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use net::{BasicAuth, Method};
use serde_json::{Value, json};
use url::Url;

use super::http::set_bearer;
use super::{Attempt, Failure, Limit};

/// An event takes 65,536 bytes as JSON, in which a byte of text can take six.
const TEXT_LIMIT_BYTES: usize = 10_000;

/// Access tokens, kept because servers allow few sign-ins.
#[derive(Clone, Default)]
pub struct Sessions(Arc<Mutex<HashMap<(Url, BasicAuth), String>>>);

impl Sessions {
    fn lock(&self) -> MutexGuard<'_, HashMap<(Url, BasicAuth), String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn field(reply: &Value, name: &str) -> Result<String, Failure> {
    reply[name]
        .as_str()
        .map(Into::into)
        .ok_or_else(|| Failure::lasting("This does not answer as a Matrix server does."))
}

impl Attempt<'_> {
    pub(super) async fn matrix(&self, room: &str) -> Result<(), Failure> {
        let Some(login) = &self.target.login else {
            return self.post(room, self.target.bearer.as_deref().unwrap_or_default()).await;
        };
        let (sessions, key) =
            (&self.sender.matrix_sessions, (self.target.url.clone(), login.clone()));
        let kept = sessions.lock().get(&key).cloned();
        if let Some(token) = kept {
            match self.post(room, &token).await {
                // The session may have been ended.
                Err(failure) if failure.is_final => {}
                outcome => return outcome,
            }
        }
        let body = json!({
            "type": "m.login.password",
            "identifier": { "type": "m.id.user", "user": login.user },
            "password": login.password,
            "device_id": "CYBERSCAPE",
        });
        let token = field(&self.call(Method::POST, &["login"], None, body).await?, "access_token")?;
        sessions.lock().insert(key, token.clone());
        self.post(room, &token).await
    }

    async fn post(&self, room: &str, token: &str) -> Result<(), Failure> {
        let room = match room.starts_with('#') {
            true => field(
                &self.call(Method::POST, &["join", room], Some(token), json!({})).await?,
                "room_id",
            )?,
            false => room.into(),
        };
        let event = json!({ "msgtype": "m.text", "body": self.message.whole(Limit::Bytes, TEXT_LIMIT_BYTES), "m.mentions": {} });
        let path = ["rooms", &room, "send", "m.room.message", &self.message.id];
        self.call(Method::PUT, &path, Some(token), event).await.map(drop)
    }

    async fn call(
        &self,
        method: Method,
        path: &[&str],
        token: Option<&str>,
        body: Value,
    ) -> Result<Value, Failure> {
        let mut url = self.target.url.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.extend(path);
        }
        let mut request = self.json_request(url, body);
        request.method = method;
        if let Some(token) = token {
            set_bearer(&mut request, token)?;
        }
        self.exchange(&request).await
    }
}
