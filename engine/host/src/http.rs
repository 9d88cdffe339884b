//! The HTTP client behind a script's `fetch` and a component's requests. It blocks.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use rillway_data::{Error, Result, bail};
use ureq::Agent;
use url::Url;

const MAX_REDIRECTS: usize = 20;
const MAX_BODY_BYTES: u64 = 256 << 20;
const TIME_LIMIT: Duration = Duration::from_secs(300);

/// A redirect to another origin must not learn them.
const SECRET_HEADERS: [&str; 3] = ["authorization", "cookie", "proxy-authorization"];

static AGENT: LazyLock<Agent> = LazyLock::new(|| {
    // A thousand calls at once need more sockets than many systems grant unasked.
    rlimit::increase_nofile_limit(u64::MAX).ok();
    let config =
        Agent::config_builder().http_status_as_error(false).max_redirects(0).allow_non_standard_methods(true);
    let config = config.user_agent(concat!("rillway/", env!("CARGO_PKG_VERSION"))).proxy(None);
    config.max_idle_connections(1000).max_idle_connections_per_host(1000).build().into()
});

pub struct Request {
    pub method: String,
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

pub struct Response {
    pub status: u16,
    pub reason: &'static str,
    /// Where the redirects ended.
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

pub struct Rules<'a> {
    pub follow: bool,
    /// Asked before every request, redirects included.
    pub admit: &'a dyn Fn(&Url) -> Result<()>,
    pub deadline: Instant,
    pub max_body_bytes: u64,
}

impl Default for Rules<'_> {
    fn default() -> Self {
        Self {
            follow: true,
            admit: &|_| Ok(()),
            deadline: Instant::now() + TIME_LIMIT,
            max_body_bytes: MAX_BODY_BYTES,
        }
    }
}

pub fn send(mut request: Request, rules: &Rules) -> Result<Response> {
    let mut url = Url::parse(&request.url).map_err(|error| format!("not a URL: {error}"))?;
    for _ in 0..=MAX_REDIRECTS {
        if !matches!(url.scheme(), "http" | "https") {
            bail!("only http and https are supported, not {}", url.scheme());
        }
        (rules.admit)(&url)?;
        // Paths and queries may hold secrets, so messages name only the origin.
        let failed = |error| Error::new(format!("{}: {error}", url.origin().ascii_serialization()));
        let response = exchange(&request, &url, rules).map_err(failed)?;
        let location = response.headers.iter().find(|(name, _)| name == "location");
        let (Some((_, location)), 301..=303 | 307 | 308, true) = (location, response.status, rules.follow)
        else {
            return Ok(response);
        };
        let next = url.join(location).map_err(|error| format!("a redirect leads to no URL: {error}"))?;
        if next.origin() != url.origin() {
            request.headers.retain(|(name, _)| !SECRET_HEADERS.contains(&&*name.to_lowercase()));
        }
        if matches!((response.status, &*request.method), (301 | 302, "POST") | (303, _))
            && request.method != "HEAD"
        {
            (request.method, request.body) = ("GET".into(), Vec::new());
            request.headers.retain(|(name, _)| !name.to_lowercase().starts_with("content-"));
        }
        url = next;
    }
    bail!("more than {MAX_REDIRECTS} redirects")
}

fn exchange(request: &Request, url: &Url, rules: &Rules) -> Result<Response, ureq::Error> {
    use std::io::Read;

    let mut head = ureq::http::Request::builder().method(&*request.method).uri(url.as_str());
    // The URL alone says which host is meant, and the body alone how long it is.
    let derived =
        |name: &str| ["host", "content-length", "transfer-encoding"].contains(&&*name.to_lowercase());
    for (name, value) in request.headers.iter().filter(|(name, _)| !derived(name)) {
        head = head.header(name, value);
    }
    let time_left = Some(rules.deadline.saturating_duration_since(Instant::now()));
    let (head, body) = match &*request.method {
        "GET" | "HEAD" => {
            AGENT.run(AGENT.configure_request(head.body(())?).timeout_global(time_left).build())
        }
        _ => AGENT
            .run(AGENT.configure_request(head.body(&request.body[..])?).timeout_global(time_left).build()),
    }?
    .into_parts();
    let mut bytes = Vec::new();
    // Counted here, after decompression.
    if body.into_reader().take(rules.max_body_bytes + 1).read_to_end(&mut bytes)? as u64
        > rules.max_body_bytes
    {
        return Err(ureq::Error::BodyExceedsLimit(rules.max_body_bytes));
    }
    let headers = head
        .headers
        .iter()
        .map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into()));
    Ok(Response {
        status: head.status.as_u16(),
        reason: head.status.canonical_reason().unwrap_or_default(),
        url: url.to_string(),
        headers: headers.collect(),
        body: bytes,
    })
}
