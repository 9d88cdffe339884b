//! The pipeline's script, in QuickJS, with the builder as its module "rillway".

mod backend;
#[cfg(feature = "components")]
mod components;
mod convert;
mod event_loop;
mod globals;
mod modules;
mod run;
#[cfg(feature = "typescript")]
mod typescript;

use std::io::Write;
use std::path::PathBuf;
use std::process::{self, ExitCode};
use std::rc::Rc;
use std::sync::Arc;
use std::{fs, thread};

use event_loop::{Ending, EventLoop, Rejections};
use modules::Modules;
use rquickjs::{Context, Ctx, Function, Module, Object, Runtime};

use crate::bell::Bell;
use crate::cluster::Cluster;
use crate::interrupt;

/// The script's own recursion ends with a RangeError here, which leaves Rust the rest of the stack.
const SCRIPT_STACK_BYTES: usize = 8 << 20;
const THREAD_STACK_BYTES: usize = 64 << 20;

const FAILED: u8 = 1;
const UNREADABLE: u8 = 2;
/// As in Node.
const STUCK: u8 = 13;

pub struct Launch {
    pub path: PathBuf,
    pub args: Vec<String>,
    pub threads: usize,
    pub cluster: Option<Arc<Cluster>>,
    /// Print each run's plan instead of running it.
    pub explain: bool,
}

/// What the native functions of one script share.
struct Host<'js> {
    launch: Launch,
    modules: Modules,
    events: EventLoop<'js>,
    runs: run::Runs,
    #[cfg(feature = "components")]
    components: components::Components,
}

pub fn run(launch: Launch) -> ExitCode {
    if let Err(error) = modules::name_of(&launch.path).and_then(fs::read_to_string) {
        eprintln!("error: cannot read {}: {error}", launch.path.display());
        return UNREADABLE.into();
    }
    let thread = thread::Builder::new().name("script".into()).stack_size(THREAD_STACK_BYTES);
    match thread.spawn(|| execute(launch)).map(thread::JoinHandle::join) {
        Ok(Ok(Err(error))) => eprintln!("error: cannot start the script: {error}"),
        Err(error) => eprintln!("error: cannot start the script: {error}"),
        // A panic has printed its own message.
        Ok(_) => {}
    }
    FAILED.into()
}

/// Ends the process, without freeing what the script and the workers still hold.
fn execute(launch: Launch) -> rquickjs::Result<()> {
    let bell = Arc::new(Bell::default());
    bell.claim();
    interrupt::listen(bell.clone())?;
    let (runtime, modules) = (Runtime::new()?, Modules::default());
    runtime.set_max_stack_size(SCRIPT_STACK_BYTES);
    runtime.set_loader(modules.clone(), modules.clone());
    let rejections = Rejections::track(&runtime);
    Context::full(&runtime)?.with(|ctx| {
        let events = EventLoop::new(bell, rejections);
        let host = Rc::new(Host {
            launch,
            modules,
            events,
            runs: run::Runs::default(),
            #[cfg(feature = "components")]
            components: components::Components::default(),
        });
        let describe =
            prepare(&ctx, &host).map_err(|error| match rquickjs::CaughtError::from_error(&ctx, error) {
                rquickjs::CaughtError::Error(error) => error,
                thrown => std::io::Error::other(thrown.to_string()).into(),
            })?;
        let main = Module::import(&ctx, modules::name_of(&host.launch.path)?);
        let code = match main.and_then(|main| host.events.run(&ctx, &main, || host.runs.are_asleep())) {
            Ok(Ending::Finished) => {
                exported(&ctx, "builder/run.js", "warnOfIdleOutputs")?.call::<_, ()>(())?;
                interrupt::exit_code().unwrap_or(0)
            }
            Ok(Ending::Stuck) => {
                report(
                    "error: the script can never finish: it awaits a promise that nothing is left to settle",
                );
                STUCK.into()
            }
            Err(_) if interrupt::is_output_closed() => interrupt::exit_code().unwrap_or(0),
            Err(error) => {
                let text = if error.is_exception() { describe.call((ctx.catch(),)) } else { Err(error) };
                report(&text.unwrap_or_else(|error| format!("error: {error}")));
                FAILED.into()
            }
        };
        host.runs.close_all();
        host.launch.cluster.iter().for_each(|cluster| cluster.leave(code));
        process::exit(code)
    })
}

/// Unlike `eprintln`, it survives a closed pipe.
fn report(text: &str) {
    writeln!(std::io::stderr(), "{text}").ok();
}

/// Sets up the globals, and gives the function that puts an uncaught exception into words.
fn prepare<'js>(ctx: &Ctx<'js>, host: &Rc<Host<'js>>) -> rquickjs::Result<Function<'js>> {
    let native = Object::new(ctx.clone())?;
    globals::define(&native, host)?;
    backend::define(&native, host)?;
    #[cfg(feature = "components")]
    components::define(&native, host)?;
    ctx.globals().set("native", native)?;
    exported(ctx, "js/globals.js", "describeUncaught")
}

/// A function of an embedded module.
fn exported<'js>(ctx: &Ctx<'js>, module: &str, name: &str) -> rquickjs::Result<Function<'js>> {
    Module::import(ctx, format!("rillway:{module}"))?.finish::<Object>()?.get(name)
}

/// Gives the script's side a function, by the name that `js/native.d.ts` has for it.
fn provide<'js, P>(
    object: &Object<'js>,
    name: &str,
    function: impl rquickjs::function::IntoJsFunc<'js, P> + 'js,
) -> rquickjs::Result<()> {
    object.set(name, Function::new(object.ctx().clone(), function)?)
}

/// Turns an engine's error into an exception.
trait OrThrow<T> {
    fn or_throw(self, ctx: &Ctx) -> rquickjs::Result<T>;
}

impl<T, E: std::fmt::Display> OrThrow<T> for Result<T, E> {
    fn or_throw(self, ctx: &Ctx) -> rquickjs::Result<T> {
        self.map_err(|error| rquickjs::Exception::throw_message(ctx, &error.to_string()))
    }
}
