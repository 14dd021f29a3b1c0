//! The one tab: acting in it as a person would, and reading what it shows.

use std::time::Duration;

use base64::Engine;
use net::Url;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use crate::chromium::Connection;
use crate::{Error, Step};

const WAIT_FOR_ELEMENT: Duration = Duration::from_secs(10);
const TALLEST_SCREENSHOT_PX: f64 = 4000.0;

/// The centre of the first visible match, scrolled into view.
const LOCATE: &str = "selector => {
    const element = [...document.querySelectorAll(selector)].find(found => found.checkVisibility());
    element?.scrollIntoView({ block: 'center', behavior: 'instant' });
    const box = element?.getBoundingClientRect();
    return box && { x: box.x + box.width / 2, y: box.y + box.height / 2 };
}";
const READ: &str = "most => {
    const html = document.documentElement.outerHTML.toWellFormed();
    return html.length <= most ? '<!doctype html>' + html : null;
}";

pub(crate) struct Tab {
    connection: Connection,
    session: String,
    pub frame: String,
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

impl Tab {
    pub async fn open(connection: &Connection) -> Result<Self, Error> {
        connection.call(None, "Browser.setDownloadBehavior", json!({ "behavior": "deny" })).await?;
        let target =
            connection.call(None, "Target.createTarget", json!({ "url": "about:blank" })).await?;
        let attach = json!({ "targetId": target["targetId"], "flatten": true });
        let session = connection.call(None, "Target.attachToTarget", attach).await?;
        // A tab's main frame has the tab's id.
        let tab = Self {
            connection: connection.clone(),
            session: text(&session["sessionId"]),
            frame: text(&target["targetId"]),
        };
        tab.call("Page.enable", json!({})).await?;
        Ok(tab)
    }

    pub async fn navigate(&self, url: &Url) -> Result<(), Error> {
        self.call("Page.navigate", json!({ "url": url.as_str() })).await.map(drop)
    }

    pub async fn perform(&self, step: &Step) -> Result<(), String> {
        match step {
            Step::Pause(pause) => sleep(*pause).await,
            Step::WaitFor(selector) => _ = self.locate(selector).await?,
            Step::Click(selector) => self.click(selector, 1).await?,
            Step::Type { selector, text } => {
                // Three clicks select what the field holds, so that typing replaces it.
                self.click(selector, 3).await?;
                self.call("Input.insertText", json!({ "text": text }))
                    .await
                    .map_err(|error| error.to_string())?;
            }
        }
        Ok(())
    }

    /// `None` if it is longer than `most`.
    pub async fn html(&self, most: usize) -> Result<Option<String>, Error> {
        let html = self.evaluate(READ, most.into()).await?.map_err(Error::Crashed)?;
        Ok(html.as_str().map(Into::into))
    }

    pub async fn screenshot(&self) -> Result<Vec<u8>, Error> {
        let metrics = self.call("Page.getLayoutMetrics", json!({})).await?;
        let height = metrics["cssContentSize"]["height"]
            .as_f64()
            .unwrap_or_default()
            .clamp(1.0, TALLEST_SCREENSHOT_PX);
        let clip = json!({ "x": 0, "y": 0, "width": metrics["cssLayoutViewport"]["clientWidth"], "height": height, "scale": 1 });
        let options =
            json!({ "format": "jpeg", "quality": 60, "clip": clip, "captureBeyondViewport": true });
        let encoded = text(&self.call("Page.captureScreenshot", options).await?["data"]);
        base64::engine::general_purpose::STANDARD
            .decode(encoded)
            .map_err(|error| Error::Crashed(error.to_string()))
    }

    async fn click(&self, selector: &str, count: u8) -> Result<(), String> {
        let point = self.locate(selector).await?;
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({ "type": kind, "x": point["x"], "y": point["y"], "button": "left", "clickCount": count });
            self.call("Input.dispatchMouseEvent", event)
                .await
                .map_err(|error| error.to_string())?;
        }
        Ok(())
    }

    async fn locate(&self, selector: &str) -> Result<Value, String> {
        let deadline = Instant::now() + WAIT_FOR_ELEMENT;
        while Instant::now() < deadline {
            // The call itself fails while the tab is between two pages.
            match self.evaluate(LOCATE, selector.into()).await {
                Ok(Err(_)) => return Err(format!("`{selector}` is not a CSS selector")),
                Ok(Ok(point)) if point.is_object() => return Ok(point),
                _ => sleep(Duration::from_millis(100)).await,
            }
        }
        Err(format!("nothing visible matched `{selector}` within {WAIT_FOR_ELEMENT:?}"))
    }

    /// Runs apart from the page's own scripts, which could otherwise replace what it calls.
    /// The inner error is what the function threw.
    async fn evaluate(
        &self,
        function: &str,
        argument: Value,
    ) -> Result<Result<Value, String>, Error> {
        let world = self.call("Page.createIsolatedWorld", json!({ "frameId": self.frame })).await?;
        let call = json!({
            "functionDeclaration": function,
            "arguments": [{ "value": argument }],
            "executionContextId": world["executionContextId"],
            "returnByValue": true,
        });
        let mut outcome = self.call("Runtime.callFunctionOn", call).await?;
        Ok(match outcome.get("exceptionDetails") {
            Some(thrown) => Err(text(&thrown["exception"]["description"])),
            None => Ok(outcome["result"]["value"].take()),
        })
    }

    async fn call(&self, method: &str, params: Value) -> Result<Value, Error> {
        self.connection.call(Some(&self.session), method, params).await
    }
}
