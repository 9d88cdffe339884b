//! Instances of a component, with their limits. All that one can reach is the `host` interface below.

use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::{Duration, Instant};

use rillway_data::{Error, Result, bail};
use rillway_session::functions::Sandbox;
use wasmtime::component::{Component, HasSelf, Linker};
use wasmtime::{Cache, CacheConfig, Config, Engine, ResourceLimiter, Store, Trap};

use super::bindings::rillway::udf::host;
use super::bindings::rillway::udf::types::{self, Layer, Reply, Signature};
use super::bindings::{Functions, FunctionsPre};
use crate::{background, http};

/// How often running code can notice that its time is up.
const TICK: Duration = Duration::from_millis(25);

const MAX_MESSAGE_CHARS: usize = 1000;

static ENGINE: LazyLock<Result<Engine>> = LazyLock::new(|| {
    let mut config = Config::new();
    // Without a folder to cache compiled code in, components only load more slowly.
    config
        .epoch_interruption(true)
        .wasm_backtrace_max_frames(None)
        .cache(Cache::new(CacheConfig::new()).ok());
    let engine = Engine::new(&config).map_err(plain)?;
    let ticked = engine.clone();
    let ticker = thread::Builder::new().name("component clock".into()).spawn(move || {
        loop {
            thread::sleep(TICK);
            ticked.increment_epoch();
        }
    });
    ticker.map(|_| engine).map_err(|error| error.to_string().into())
});

fn plain(error: wasmtime::Error) -> Error {
    Error::new(format!("{error:#}"))
}

/// A compiled component, from which instances are made quickly.
pub struct Template {
    linked: FunctionsPre<State>,
    sandbox: Arc<Sandbox>,
}

impl Template {
    pub fn compile(bytes: &[u8], sandbox: Sandbox) -> Result<Template> {
        if !bytes.starts_with(b"\0asm\x0d") {
            bail!("it is not a Wasm component; `rillway udf build` makes one");
        }
        let engine = ENGINE.as_ref().map_err(Error::clone)?;
        let component = Component::new(engine, bytes).map_err(plain)?;
        let mut linker = Linker::new(engine);
        Functions::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state).map_err(plain)?;
        let linked = linker.instantiate_pre(&component).and_then(FunctionsPre::new);
        let linked = linked
            .map_err(|error| plain(error).within("it does not keep to the interface rillway:udf@0.1.0"))?;
        Ok(Template { linked, sandbox: Arc::new(sandbox) })
    }

    pub fn time_limit(&self) -> Duration {
        time_limit(&self.sandbox)
    }

    pub fn instantiate(&self) -> Result<Instance> {
        let state = State { sandbox: self.sandbox.clone(), bytes: 0, deadline: Instant::now(), cause: None };
        let mut store = Store::new(self.linked.engine(), state);
        store.limiter(|state| state);
        // Lists in a reply may overlap, and so be far larger than the memory that they are in.
        store.set_hostcall_fuel(
            usize::try_from(self.sandbox.memory_limit).unwrap_or(usize::MAX).saturating_mul(4),
        );
        let functions = limited(&mut store, |store| self.linked.instantiate(store))?;
        Ok(Instance { store, functions })
    }
}

/// It cannot be used after an error.
pub struct Instance {
    store: Store<State>,
    functions: Functions,
}

impl Instance {
    pub fn describe(&mut self) -> Result<Vec<Signature>> {
        limited(&mut self.store, |store| self.functions.call_describe(store))
    }

    pub fn call(&mut self, function: usize, rows: usize, arguments: &[Layer]) -> Result<Reply> {
        limited(&mut self.store, |store| {
            self.functions.call_call(store, function as u32, rows as u32, arguments)
        })
    }
}

fn time_limit(sandbox: &Sandbox) -> Duration {
    Duration::from_millis(sandbox.time_limit.unsigned_abs())
}

/// Runs the component's code under the time limit, and puts a trap into words.
fn limited<T>(
    store: &mut Store<State>,
    run: impl FnOnce(&mut Store<State>) -> wasmtime::Result<T>,
) -> Result<T> {
    let limit = time_limit(&store.data().sandbox);
    store.set_epoch_deadline(limit.div_duration_f64(TICK) as u64 + 2);
    (store.data_mut().deadline, store.data_mut().cause) = (Instant::now() + limit, None);
    run(store).map_err(|error| match (error.downcast_ref(), store.data_mut().cause.take()) {
        (Some(Trap::Interrupt), _) => format!("it passed its time limit of {} ms", limit.as_millis()).into(),
        (Some(Trap::StackOverflow), _) => Error::new("it recursed too deeply"),
        (_, Some(cause)) => cause.into(),
        (_, None) => plain(error).within("it trapped"),
    })
}

struct State {
    sandbox: Arc<Sandbox>,
    /// Of all its memories and tables.
    bytes: u64,
    deadline: Instant,
    /// What a trap alone would not say.
    cause: Option<String>,
}

impl State {
    fn grow(&mut self, more: usize) -> wasmtime::Result<bool> {
        let (wanted, limit) = (self.bytes.saturating_add(more as u64), self.sandbox.memory_limit);
        if wanted <= limit {
            self.bytes = wanted;
        } else {
            self.cause.get_or_insert(format!("it passed its memory limit of {limit} bytes"));
        }
        Ok(wanted <= limit)
    }
}

impl ResourceLimiter for State {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.grow(desired - current)
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.grow((desired - current).saturating_mul(size_of::<usize>()))
    }
}

impl types::Host for State {}

impl host::Host for State {
    fn fetch(
        &mut self,
        host::Request { method, url, headers, body }: host::Request,
    ) -> Result<host::Response, String> {
        let admit = |url: &url::Url| {
            let name = url.host_str().unwrap_or_default();
            let with_port = format!("{name}:{}", url.port_or_known_default().unwrap_or_default());
            if !self.sandbox.hosts.iter().any(|granted| granted == name || *granted == with_port) {
                bail!("allowHttp does not grant {with_port}");
            }
            Ok(())
        };
        let max_body_bytes = self.sandbox.memory_limit;
        let rules = http::Rules { follow: true, admit: &admit, deadline: self.deadline, max_body_bytes };
        let request = http::Request { method: method.to_uppercase(), url, headers, body };
        let response =
            background::runtime().and_then(|runtime| runtime.block_on(http::send(request, &rules)));
        let http::Response { status, headers, body, .. } = response.map_err(|error| error.message)?;
        Ok(host::Response { status, headers, body })
    }

    fn panicked(&mut self, message: String) {
        self.cause.get_or_insert_with(|| message.chars().take(MAX_MESSAGE_CHARS).collect());
    }
}
