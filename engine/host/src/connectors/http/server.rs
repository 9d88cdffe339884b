//! A small HTTP server on a thread of its own. The routes of one address share it.

use std::collections::HashMap;
use std::convert::Infallible;
use std::net::{SocketAddr, TcpListener};
use std::pin::Pin;
use std::sync::{Arc, Mutex, Weak};
use std::thread::JoinHandle;
use std::time::Duration;

use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::CONTENT_TYPE;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use rillway_data::{Result, bail};
use rillway_io::lock;
use tokio::sync::{Semaphore, oneshot};

const CONNECTIONS: usize = 512;
pub const PATIENCE: Duration = Duration::from_secs(30);
pub const ENDED: &str = "the run has ended";

pub type Response = hyper::Response<Full<Bytes>>;
pub type Handler =
    Arc<dyn Fn(Request<Incoming>) -> Pin<Box<dyn Future<Output = Response> + Send>> + Send + Sync>;
/// A route that has closed stays without its handler, since clients try again after a 503, but not after a 404.
type Routes = Arc<Mutex<HashMap<String, Option<Handler>>>>;

static SERVERS: Mutex<Vec<Weak<Server>>> = Mutex::new(Vec::new());

pub fn respond(status: StatusCode, text: impl Into<String>) -> Response {
    let mut response = Response::new(Full::new((text.into() + "\n").into()));
    *response.status_mut() = status;
    response
        .headers_mut()
        .insert(CONTENT_TYPE, const { hyper::header::HeaderValue::from_static("text/plain; charset=utf-8") });
    response
}

/// Is served until it is dropped.
pub struct Route {
    server: Arc<Server>,
    path: String,
}

impl Route {
    pub fn open(address: SocketAddr, path: &str, handler: Handler) -> Result<Route> {
        let mut servers = lock(&SERVERS);
        servers.retain(|server| server.strong_count() > 0);
        let server = match servers.iter().filter_map(Weak::upgrade).find(|server| server.address == address) {
            Some(server) => server,
            None => {
                let server = Arc::new(
                    Server::start(address).map_err(|error| format!("cannot listen on {address}: {error}"))?,
                );
                servers.push(Arc::downgrade(&server));
                server
            }
        };
        if lock(&server.routes).get(path).is_some_and(Option::is_some) {
            bail!("{address}{path} is served already");
        }
        lock(&server.routes).insert(path.into(), Some(handler));
        Ok(Route { server, path: path.into() })
    }

    pub fn url(&self) -> String {
        format!("http://{}{}", self.server.address, self.path)
    }
}

impl Drop for Route {
    fn drop(&mut self) {
        lock(&self.server.routes).insert(self.path.clone(), None);
    }
}

struct Server {
    address: SocketAddr,
    routes: Routes,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Server {
    fn start(address: SocketAddr) -> std::io::Result<Server> {
        let listener = TcpListener::bind(address)?;
        listener.set_nonblocking(true)?;
        let (address, routes, (stop, stopped)) =
            (listener.local_addr()?, Routes::default(), oneshot::channel());
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
        runtime.spawn(accept(listener, routes.clone()));
        let serve = move || {
            runtime.block_on(async {
                let _ = stopped.await;
                // For the answers that are on their way.
                tokio::time::sleep(Duration::from_millis(10)).await;
            });
        };
        let thread = std::thread::Builder::new().name("http".into()).spawn(serve)?;
        Ok(Server { address, routes, running: Some((stop, thread)) })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

async fn accept(listener: tokio::net::TcpListener, routes: Routes) {
    let seats = Arc::new(Semaphore::new(CONNECTIONS));
    while let Ok(seat) = seats.clone().acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            // Out of file descriptors, most likely.
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        let _ = stream.set_nodelay(true);
        let routes = routes.clone();
        let service = service_fn(move |request: Request<Incoming>| {
            let handler = lock(&routes).get(request.uri().path()).cloned();
            async move {
                Ok::<_, Infallible>(match handler {
                    Some(Some(handler)) => handler(request).await,
                    Some(None) => respond(StatusCode::SERVICE_UNAVAILABLE, ENDED),
                    None => respond(StatusCode::NOT_FOUND, "there is no such route"),
                })
            }
        });
        tokio::spawn(async move {
            let mut builder = http1::Builder::new();
            builder.timer(TokioTimer::new()).header_read_timeout(PATIENCE).max_buf_size(64 << 10);
            // A client that breaks off has had no answer, and that is all that follows from it.
            let _ = builder.serve_connection(TokioIo::new(stream), service).await;
            drop(seat);
        });
    }
}
