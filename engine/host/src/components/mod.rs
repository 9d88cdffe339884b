//! User functions in Wasm components, run by wasmtime in a sandbox.
//!
//! Rows cross in chunks, which grow while they are quick. When a chunk fails in any way, its instance is
//! dropped and its rows run again one at a time, so that only the rows at fault get the error.

mod layers;
pub mod project;
mod sandbox;

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bindings::rillway::udf::types::{Kind, Signature};
use rillway_data::{Column, Id, Result, Type, Value, bail};
use rillway_session::functions::{GRACE, Outcome, Sandbox};
use sandbox::{Instance, Template};

use crate::clock;
use crate::threads::lock;

mod bindings {
    wasmtime::component::bindgen!("functions");
}

/// A chunk that takes longer is too large: the time limit is meant for a row, and a failed chunk is wasted.
const CHUNK_TIME: Duration = Duration::from_millis(20);

pub struct Component {
    template: Template,
    /// Of the file's bytes.
    pub digest: Id,
    pub functions: Vec<Function>,
    /// A caller takes one for the length of its call, so there is at most one for each worker.
    idle: Mutex<Vec<Instance>>,
}

pub struct Function {
    pub name: String,
    kind: Kind,
    parameters: Vec<Type>,
    returns: Type,
    /// The columns of a call and of its reply. A reducer's differ from its signature.
    pub inputs: Vec<Type>,
    pub output: Type,
    chunk_rows: AtomicUsize,
}

impl Function {
    fn new(Signature { name, kind, parameters, returns }: Signature) -> Result<Function> {
        let parse = |spelling: &String| layers::parse_type(spelling).map_err(|error| error.within(&name));
        let (parameters, returns) =
            (parameters.iter().map(parse).collect::<Result<Vec<_>>>()?, parse(&returns)?);
        let (inputs, output) = match kind {
            Kind::Function | Kind::Deterministic => (parameters.clone(), returns.clone()),
            Kind::Reducer | Kind::RetractingReducer => {
                let change = Type::Tuple(vec![Type::Tuple(parameters.clone()), Type::Int]);
                (vec![Type::Bytes.list(), change.list()], Type::Tuple(vec![Type::Bytes, returns.clone()]))
            }
        };
        Ok(Function { name, kind, parameters, returns, inputs, output, chunk_rows: 1.into() })
    }

    /// As the WIT interface spells it.
    fn kind(&self) -> &'static str {
        match self.kind {
            Kind::Function => "function",
            Kind::Deterministic => "deterministic",
            Kind::Reducer => "reducer",
            Kind::RetractingReducer => "retracting-reducer",
        }
    }

    pub fn signature(&self) -> Value {
        Value::object([
            ("name", self.name.as_str().into()),
            ("kind", self.kind().into()),
            ("parameters", Value::List(self.parameters.iter().map(Type::spelling).collect())),
            ("returns", self.returns.spelling()),
        ])
    }
}

/// Rows for one function. The types are those that the plan knows the columns by.
pub struct Rows<'a> {
    pub arguments: &'a [Arc<Column>],
    pub types: &'a [Type],
    pub returns: &'a Type,
    pub count: usize,
    /// Whether a failure will end the run.
    pub fatal: bool,
}

impl Component {
    pub fn load(bytes: Vec<u8>, sandbox: Sandbox) -> Result<Component> {
        let template = Template::compile(&bytes, sandbox)?;
        let mut first = template.instantiate()?;
        let functions = first.describe()?.into_iter().map(Function::new).collect::<Result<_>>()?;
        let digest = Id::of(&[Value::Bytes(bytes.into())]);
        Ok(Component { template, digest, functions, idle: Mutex::new(vec![first]) })
    }

    /// One of its functions, for workers to call.
    pub fn local(self: &Arc<Self>, index: usize) -> crate::workers::Local {
        let component = self.clone();
        Arc::new(move |function, request, fatal, abandoned| {
            let (types, returns) = (&function.arguments, &function.returns);
            component.call(
                index,
                &Rows { arguments: &request.arguments, types, returns, count: request.rows, fatal },
                abandoned,
            )
        })
    }

    /// Fails the remaining rows once `abandoned` is set, and leaves them out if they delay a fatal failure.
    pub fn call(&self, index: usize, rows: &Rows, abandoned: &AtomicBool) -> Outcome {
        let function = &self.functions[index];
        let mut instance = lock(&self.idle).pop();
        let mut outcome = Outcome::new(rows.returns);
        let (mut at, mut singly_until, began) = (0, 0, clock::now());
        let is_overdue =
            |outcome: &Outcome| rows.fatal && !outcome.faults.is_empty() && clock::now() > began + GRACE;
        while at < rows.count && !is_overdue(&outcome) {
            let size = if at < singly_until { 1 } else { function.chunk_rows.load(Relaxed) };
            let (chunk, started) = (at..rows.count.min(at.saturating_add(size)), Instant::now());
            let mut attempt = || {
                if abandoned.load(Relaxed) {
                    bail!("the run has ended");
                }
                let arguments = layers::encode(&function.inputs, rows, chunk.clone())?;
                let mut live = instance.take().map_or_else(|| self.template.instantiate(), Ok)?;
                let reply = live.call(index, chunk.len(), &arguments)?;
                let part = layers::decode(reply, function, rows.returns, chunk.len())?;
                instance = Some(live);
                Ok(part)
            };
            match attempt() {
                Ok(part) => outcome.append(part),
                Err(error) if chunk.len() == 1 => outcome.push_failure(format!("{}: {error}", function.name)),
                Err(_) => {
                    singly_until = chunk.end;
                    function.chunk_rows.store(1, Relaxed);
                    continue;
                }
            }
            if chunk.len() == size && at >= singly_until {
                let fitting =
                    CHUNK_TIME.min(self.template.time_limit() / 8).div_duration_f64(started.elapsed());
                function.chunk_rows.store(((size as f64 * fitting.min(4.0)) as usize).max(1), Relaxed);
            }
            at = chunk.end;
        }
        lock(&self.idle).extend(instance);
        outcome
    }
}
