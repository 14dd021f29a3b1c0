//! Sends a file to the REST API as a request's body, so that it is never copied into this program.

use model::Problem;

/// Returns the reply's text, or the server's reason for refusing.
pub async fn post_file(path: &str, file: web_sys::File) -> Result<String, Problem> {
    let cut_off = |_| {
        Problem::Unavailable(
            "The upload did not finish. Import the file again; nothing is made twice.".into(),
        )
    };
    let request = gloo_net::http::Request::post(path).body(file).map_err(cut_off)?;
    let reply = request.send().await.map_err(cut_off)?;
    let text = reply.text().await.map_err(cut_off)?;
    if reply.ok() {
        return Ok(text);
    }
    let problem: serde_json::Value = serde_json::from_str(&text).unwrap_or_default();
    Err(Problem::invalid(
        "file",
        problem["detail"].as_str().unwrap_or("The server refused the file."),
    ))
}
