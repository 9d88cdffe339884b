//! Requests to the hosts that the pipeline has granted with `allowHttp`. Each blocks only its own row.

use crate::bindings::rillway::udf::host;
pub use crate::bindings::rillway::udf::host::{Request, Response};

/// Follows redirects. A response with any status is `Ok`.
pub fn send(request: &Request) -> Result<Response, String> {
    host::fetch(request)
}

/// The text at `url`. A status other than 2xx is an error.
pub fn get(url: &str) -> Result<String, String> {
    match send(&Request { method: "GET".into(), url: url.into(), headers: Vec::new(), body: Vec::new() })? {
        Response { status: 200..300, body, .. } => String::from_utf8(body).map_err(|error| error.to_string()),
        Response { status, .. } => Err(format!("the server answered with status {status}")),
    }
}
