//! The HTTP client behind a script's `fetch` and a component's requests. It runs on [`crate::background`].

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use reqwest::{Client, ClientBuilder, redirect};
use rillway_data::{Error, Result, bail};
use tokio::sync::Semaphore;
use url::Url;

const MAX_REDIRECTS: usize = 20;
const MAX_BODY_BYTES: u64 = 256 << 20;
const TIME_LIMIT: Duration = Duration::from_secs(300);

/// A redirect to another origin must not learn them.
const SECRET_HEADERS: [&str; 3] = ["authorization", "cookie", "proxy-authorization"];

/// Further requests wait their turn.
static AT_ONCE: Semaphore = Semaphore::const_new(1000);

/// Plain HTTP has a client of its own, so that it needs no root certificates on the machine.
static PLAIN: LazyLock<Result<Client>> = LazyLock::new(|| client(Client::builder().tls_certs_only([])));
static SECURE: LazyLock<Result<Client>> = LazyLock::new(|| client(Client::builder()));

fn client(builder: ClientBuilder) -> Result<Client> {
    // A thousand calls at once need more sockets than many systems grant unasked.
    rlimit::increase_nofile_limit(u64::MAX).ok();
    let builder = builder.user_agent(concat!("rillway/", env!("CARGO_PKG_VERSION")));
    builder.no_proxy().redirect(redirect::Policy::none()).build().map_err(root_cause)
}

/// The outer errors say only at which step it happened, and show the whole URL.
fn root_cause(error: reqwest::Error) -> Error {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    Error::new(causes.last().unwrap_or(&error).to_string())
}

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
    pub admit: &'a (dyn Fn(&Url) -> Result<()> + Sync),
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

pub async fn send(mut request: Request, rules: &Rules<'_>) -> Result<Response> {
    let mut url = Url::parse(&request.url).map_err(|error| format!("not a URL: {error}"))?;
    for _ in 0..=MAX_REDIRECTS {
        let client = match url.scheme() {
            "http" => &PLAIN,
            "https" => &SECURE,
            other => bail!("only http and https are supported, not {other}"),
        };
        (rules.admit)(&url)?;
        let exchanged =
            exchange(client.as_ref().map_err(Error::clone)?, &request, &url, rules.max_body_bytes);
        let timed = tokio::time::timeout_at(rules.deadline.into(), exchanged).await;
        // Paths and queries may hold secrets, so messages name only the origin.
        let response = timed
            .unwrap_or_else(|_| Err(Error::new("timeout")))
            .map_err(|error| error.within(url.origin().ascii_serialization()))?;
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

async fn exchange(client: &Client, request: &Request, url: &Url, max_body_bytes: u64) -> Result<Response> {
    let method = request.method.parse().map_err(|_| format!("{:?} is not a method", request.method))?;
    let mut outgoing = client.request(method, url.clone());
    // The URL alone says which host is meant, and the body alone how long it is.
    let derived =
        |name: &str| ["host", "content-length", "transfer-encoding"].contains(&&*name.to_lowercase());
    for (name, value) in request.headers.iter().filter(|(name, _)| !derived(name)) {
        outgoing = outgoing.header(name, value);
    }
    if !matches!(&*request.method, "GET" | "HEAD") {
        outgoing = outgoing.header("content-length", request.body.len()).body(request.body.clone());
    }
    let _turn = AT_ONCE.acquire().await;
    let mut incoming = outgoing.send().await.map_err(root_cause)?;
    let mut body = Vec::new();
    // Counted here, after decompression.
    while let Some(chunk) = incoming.chunk().await.map_err(root_cause)? {
        if (body.len() + chunk.len()) as u64 > max_body_bytes {
            bail!("the response body is larger than {max_body_bytes} bytes");
        }
        body.extend_from_slice(&chunk);
    }
    let headers = incoming.headers().iter();
    let headers =
        headers.map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into()));
    Ok(Response {
        status: incoming.status().as_u16(),
        reason: incoming.status().canonical_reason().unwrap_or_default(),
        url: url.to_string(),
        headers: headers.collect(),
        body,
    })
}
