//! Answers the browser's requests with the fetcher, and tells when the page has gone quiet.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use net::{FetchError, Fetcher, HeaderMap, Reach, Reply, Request, Url, header};
use serde_json::{Value, json};
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use crate::Error;
use crate::chromium::Connection;

const QUIET_FOR: Duration = Duration::from_millis(700);
/// Some pages poll for ever, and are read as they stand after this.
const LONGEST_SETTLING: Duration = Duration::from_secs(10);
const MOST_REQUESTS: usize = 1000;
const REQUESTS_AT_ONCE: usize = 16;

struct State {
    in_flight: usize,
    /// Narrows once any document has come from a public address.
    reach: Reach,
    page: Option<Result<Reply, FetchError>>,
}

pub(crate) struct Network {
    state: watch::Sender<State>,
    _relay: AbortOnDropHandle<()>,
}

struct Relay {
    connection: Connection,
    fetcher: Fetcher,
    first: Request,
    main_frame: String,
    state: watch::Sender<State>,
}

impl Network {
    pub async fn start(
        connection: &Connection,
        events: mpsc::UnboundedReceiver<Value>,
        fetcher: &Fetcher,
        first: Request,
        main_frame: &str,
    ) -> Result<Self, Error> {
        let state =
            watch::Sender::new(State { in_flight: 0, reach: first.reach.clone(), page: None });
        let relay = Relay {
            connection: connection.clone(),
            fetcher: fetcher.clone(),
            first,
            main_frame: main_frame.into(),
            state: state.clone(),
        };
        let relay = AbortOnDropHandle::new(tokio::spawn(Arc::new(relay).run(events)));
        // For the whole browser, so that frames and workers are covered too.
        connection.call(None, "Fetch.enable", json!({})).await?;
        Ok(Self { state, _relay: relay })
    }

    pub async fn settle(&self) {
        let mut state = self.state.subscribe();
        let quiet = async {
            loop {
                _ = state.wait_for(|state| state.in_flight == 0).await;
                if timeout(QUIET_FOR, state.changed()).await.is_err() {
                    return;
                }
            }
        };
        _ = timeout(LONGEST_SETTLING, quiet).await;
    }

    pub fn has_page(&self) -> bool {
        matches!(&self.state.borrow().page, Some(Ok(reply)) if reply.status.is_success())
    }

    pub fn take_page(&self) -> Result<Reply, Error> {
        let mut page = None;
        self.state.send_modify(|state| page = state.page.take());
        Ok(page.ok_or_else(|| Error::Crashed("it would not load this address".into()))??)
    }
}

impl Relay {
    async fn run(self: Arc<Self>, mut events: mpsc::UnboundedReceiver<Value>) {
        let (mut answers, mut count) = (JoinSet::new(), 0);
        while let Some(mut event) = events.recv().await {
            match event["method"].as_str() {
                Some("Fetch.requestPaused") => {
                    count += 1;
                    self.state.send_modify(|state| state.in_flight += 1);
                    while answers.len() >= REQUESTS_AT_ONCE {
                        answers.join_next().await;
                    }
                    answers
                        .spawn(self.clone().answer(event["params"].take(), count <= MOST_REQUESTS));
                }
                // An open `alert()` would stop the page for good.
                Some("Page.javascriptDialogOpening") => {
                    let dismiss = json!({ "accept": false });
                    _ = self
                        .connection
                        .call(event["sessionId"].as_str(), "Page.handleJavaScriptDialog", dismiss)
                        .await;
                }
                _ => {}
            }
        }
    }

    async fn answer(self: Arc<Self>, paused: Value, within_limit: bool) {
        let is_document = paused["resourceType"] == "Document";
        let is_page = is_document && paused["frameId"] == *self.main_frame;
        // Chromium's own services have no frame, and nobody asked for their requests.
        let is_wanted = within_limit
            && paused["resourceType"] != "Media"
            && paused["frameId"].as_str().is_some_and(|id| !id.is_empty());
        let fetched = match self.request(&paused["request"], is_page).filter(|_| is_wanted) {
            Some(request) => Some(self.fetcher.fetch(&request).await),
            None => None,
        };
        let (method, mut answer) = match &fetched {
            Some(Ok(reply)) => ("Fetch.fulfillRequest", fulfilment(reply)),
            _ => ("Fetch.failRequest", json!({ "errorReason": "Failed" })),
        };
        self.state.send_modify(|state| {
            if let Some(Ok(reply)) = &fetched
                && is_document
                && reply.started_public
            {
                state.reach = reply.onward_reach.clone();
            }
            if let Some(mut page) = fetched.filter(|_| is_page) {
                if let (Some(Ok(earlier)), Ok(reply)) = (state.page.take(), &mut page) {
                    (reply.addresses, reply.started_public) =
                        (earlier.addresses, earlier.started_public);
                }
                state.page = Some(page);
            }
        });
        answer["requestId"] = paused["requestId"].clone();
        _ = self.connection.call(None, method, answer).await;
        self.state.send_modify(|state| state.in_flight -= 1);
    }

    fn request(&self, asked: &Value, is_page: bool) -> Option<Request> {
        let url = Url::parse(asked["url"].as_str()?)
            .ok()
            .filter(|url| url.scheme().starts_with("http"))?;
        let fields = asked["headers"].as_object()?.iter();
        let mut headers: HeaderMap = fields
            .filter_map(|(name, value)| name.parse().ok().zip(value.as_str()?.parse().ok()))
            .collect();
        headers.remove(header::ACCEPT_ENCODING);
        let parts = asked["postDataEntries"].as_array().into_iter().flatten();
        let body: Vec<u8> = parts
            .filter_map(|part| BASE64.decode(part["bytes"].as_str()?).ok())
            .flatten()
            .collect();

        let state = self.state.borrow();
        let mut request = Request {
            url,
            reach: state.reach.clone(),
            follow_redirects: false,
            validators: None,
            ..self.first.clone()
        };
        if request.url.origin() == self.first.url.origin() {
            headers.extend(request.headers);
        } else {
            (request.basic_auth, request.accept_invalid_certificates) = (None, false);
        }
        request.headers = headers;
        if !is_page || state.page.is_some() {
            request.method = asked["method"].as_str()?.parse().ok()?;
            request.body = Some(body.into()).filter(|_| asked["hasPostData"] == true);
        }
        Some(request)
    }
}

fn fulfilment(reply: &Reply) -> Value {
    // The body is already decompressed.
    let outdated = [header::CONTENT_ENCODING, header::CONTENT_LENGTH, header::TRANSFER_ENCODING];
    let headers = reply.headers.iter().filter(|(name, _)| !outdated.contains(name));
    let headers = headers.map(|(name, value)| json!({ "name": name.as_str(), "value": String::from_utf8_lossy(value.as_bytes()) }));
    json!({
        "responseCode": reply.status.as_u16(),
        "responsePhrase": reply.status.canonical_reason().unwrap_or("Unknown"),
        "responseHeaders": headers.collect::<Vec<_>>(),
        "body": BASE64.encode(&reply.body),
    })
}
