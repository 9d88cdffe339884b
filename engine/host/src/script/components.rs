//! Components as the script sees them. Calls with a policy come through here; the rest stay on the workers.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use base64::Engine;
use rillway_data::{Column, Type, Value};
use rillway_session::functions::{Outcome, Sandbox};
use rquickjs::{Ctx, IntoJs, Object, Result};
use tokio::task::spawn_blocking;

use super::convert::Plain;
use super::{Host, OrThrow, provide};
use crate::cluster::{ComponentSource, SentComponent};
use crate::components::{Component, Rows};
use crate::workers::Local;

#[derive(Default)]
pub struct Components(RefCell<Vec<(Arc<Component>, ComponentSource)>>);

impl Components {
    /// For workers here and in other processes. `used` has the numbers of a function in the script, of its
    /// component, and of its place there.
    pub fn for_workers(&self, used: &[Vec<usize>]) -> (BTreeMap<i64, Local>, Vec<SentComponent>) {
        let (mut locals, mut sent) = (BTreeMap::new(), Vec::new());
        for (number, (component, source)) in self.0.borrow().iter().enumerate() {
            let functions: Vec<_> =
                used.iter().filter(|used| used[1] == number).map(|used| (used[0] as i64, used[2])).collect();
            locals.extend(functions.iter().map(|&(function, index)| (function, component.local(index))));
            sent.extend((!functions.is_empty()).then(|| SentComponent { source: source.clone(), functions }));
        }
        (locals, sent)
    }
}

pub fn define<'js>(native: &Object<'js>, shared: &Rc<Host<'js>>) -> Result<()> {
    let host = shared.clone();
    provide(
        native,
        "loadComponent",
        move |ctx: Ctx<'js>, location: String, Plain(options)| -> Result<Plain> {
            let (bytes, sandbox) =
                (read(&location).or_throw(&ctx)?, Sandbox::parse(&options).or_throw(&ctx)?);
            let source = (bytes.as_slice().into(), options);
            let component = Arc::new(Component::load(bytes, sandbox).or_throw(&ctx)?);
            let mut loaded = host.components.0.borrow_mut();
            loaded.push((component.clone(), source));
            Ok(Plain(Value::object([
                ("number", Value::Int(loaded.len() as i64 - 1)),
                ("digest", component.digest.into()),
                (
                    "signatures",
                    Value::List(component.functions.iter().map(|function| function.signature()).collect()),
                ),
            ])))
        },
    )?;
    let host = shared.clone();
    provide(
        native,
        "callComponent",
        move |ctx: Ctx<'js>, component: usize, index, count, Plain(columns), fatal, at_once: bool| {
            let component = host.components.0.borrow()[component].0.clone();
            let call = move || Plain(call_on_plain(&component, index, count, &columns, fatal));
            if at_once {
                call().into_js(&ctx)
            } else {
                let job = async { spawn_blocking(call).await.map_err(|error| error.to_string().into()) };
                host.events.in_background(&ctx, job).into_js(&ctx)
            }
        },
    )
}

/// The bytes at a path, or at a `file:` or `data:` URL.
fn read(location: &str) -> std::result::Result<Vec<u8>, Box<dyn std::error::Error>> {
    if let Some(encoded) = location.strip_prefix("data:application/wasm;base64,") {
        return Ok(base64::prelude::BASE64_STANDARD.decode(encoded)?);
    }
    let file = url::Url::parse(location).ok().filter(|url| url.scheme() == "file");
    Ok(std::fs::read(file.and_then(|url| url.to_file_path().ok()).unwrap_or_else(|| location.into()))?)
}

/// Gives the plain results, and a `[row, message]` for each fault.
fn call_on_plain(component: &Component, index: usize, count: usize, columns: &Value, fatal: bool) -> Value {
    let column = |cells: &Value| {
        Arc::new(Column::from_values(&Type::Any, cells.as_list().unwrap_or_default().to_vec()))
    };
    let arguments: Vec<_> = columns.as_list().unwrap_or_default().iter().map(column).collect();
    let (types, returns) = (vec![Type::Any; arguments.len()], &component.functions[index].output);
    let rows = Rows { arguments: &arguments, types: &types, returns, count, fatal };
    let Outcome { results, faults } = component.call(index, &rows, &AtomicBool::new(false));
    let faults =
        faults.into_iter().map(|fault| vec![i64::from(fault.row).into(), fault.message.into()].into());
    Value::object([
        ("results", Value::List(results.values().map(|value| returns.plain(&value)).collect())),
        ("faults", Value::List(faults.collect())),
    ])
}
