//! What the builder needs of the engine, as `builder/host.d.ts` describes it.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use rillway_session::Live;
use rquickjs::{Ctx, Function, Object, Result};

use super::convert::{self, Plain};
use super::{Host, OrThrow, provide, run};
use crate::clock;
use crate::connectors::Native;

pub fn define<'js>(native: &Object<'js>, host: &Rc<Host<'js>>) -> Result<()> {
    native.set("args", host.launch.args.clone())?;
    native.set("explains", host.launch.explain)?;
    provide(native, "check", |ctx: Ctx<'js>, Plain(call), Plain(shapes)| {
        let shapes = shapes.as_list().unwrap_or_default();
        rillway_session::check(&call, shapes, &Native::new(Arc::new(|| ()))).map(Plain).or_throw(&ctx)
    })?;
    provide(native, "live", |ctx: Ctx<'js>| {
        let live = RefCell::new(Live::new(fastrand::u64(..)));
        Function::new(ctx, move |ctx: Ctx<'js>, request: Object<'js>| {
            let request = convert::request(&request)?;
            let events = live.borrow_mut().send(request, clock::now());
            convert::events(&ctx, &events.or_throw(&ctx)?)
        })
    })?;
    run::define(native, host)
}
