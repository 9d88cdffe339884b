//! The native halves of the globals that QuickJS lacks. The modules in `js` give them their usual faces.

use std::io::{self, Write};
use std::rc::Rc;
use std::time::Duration;

use rillway_data::Value;
use rquickjs::{Ctx, Function, Object, Promise, Result};
use url::{Url, quirks};

use super::convert::Plain;
use super::{Host, OrThrow, provide};
use crate::{http, interrupt, monitor};

/// About 25 days, as elsewhere.
const LONGEST_TIMER_MILLIS: f64 = i32::MAX as f64;

pub fn define<'js>(native: &Object<'js>, shared: &Rc<Host<'js>>) -> Result<()> {
    provide(native, "print", |text: rquickjs::String<'js>| line(&mut io::stdout(), &text))?;
    provide(native, "warn", |text: rquickjs::String<'js>| line(&mut io::stderr(), &text))?;
    let host = shared.clone();
    provide(native, "timer", move |ctx: Ctx<'js>, callback: Function<'js>, millis: f64| {
        let after =
            Duration::try_from_secs_f64(millis.clamp(0.0, LONGEST_TIMER_MILLIS) / 1e3).unwrap_or_default();
        let (timer, host) = (host.events.timer(callback, after), host.clone());
        Function::new(ctx, move || host.events.cancel(timer))
    })?;
    provide(native, "encode", |text: rquickjs::String<'js>| {
        text.to_string_lossy().map(|text| Plain(Value::Bytes(text.as_bytes().into())))
    })?;
    provide(native, "decode", |bytes: Plain| String::from_utf8_lossy(bytes_in(&bytes.0)).into_owned())?;
    provide(native, "parseUrl", |ctx: Ctx<'js>, text: String, base: Option<String>| {
        let base = base.as_deref().map(Url::parse).transpose().or_throw(&ctx)?;
        Url::options().base_url(base.as_ref()).parse(&text).map(|url| Plain(url_parts(&url))).or_throw(&ctx)
    })?;
    provide(native, "parseQuery", |query: String| -> Vec<Vec<String>> {
        url::form_urlencoded::parse(query.as_bytes())
            .map(|(name, value)| vec![name.into(), value.into()])
            .collect()
    })?;
    provide(native, "formatQuery", |pairs: Vec<Vec<String>>| {
        let pairs = pairs.iter().filter_map(|pair| pair.first().zip(pair.get(1)));
        url::form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
    })?;
    let host = shared.clone();
    provide(native, "abandon", move |job: Promise<'js>| host.events.abandon(&job))?;
    let host = shared.clone();
    provide(
        native,
        "fetch",
        move |ctx: Ctx<'js>, method, url, headers: Vec<Vec<String>>, body: Plain, follow| {
            let headers =
                headers.into_iter().filter_map(|pair| <[String; 2]>::try_from(pair).ok().map(Into::into));
            let request =
                http::Request { method, url, headers: headers.collect(), body: bytes_in(&body.0).into() };
            host.events.in_background(&ctx, async move {
                let response = http::send(request, &http::Rules { follow, ..Default::default() }).await?;
                let headers =
                    response.headers.into_iter().map(|(name, value)| vec![name.into(), value.into()].into());
                Ok(Plain(Value::object([
                    ("status", i64::from(response.status).into()),
                    ("statusText", response.reason.into()),
                    ("url", response.url.into()),
                    ("headers", Value::List(headers.collect())),
                    ("body", Value::Bytes(response.body.into())),
                ])))
            })
        },
    )
}

fn line(out: &mut dyn Write, text: &rquickjs::String) -> Result<()> {
    let line = text.to_string_lossy()? + "\n";
    match monitor::aside(|| out.write_all(line.as_bytes())) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => interrupt::output_closed(),
        written => written.or_throw(text.ctx())?,
    }
    Ok(())
}

fn bytes_in(value: &Value) -> &[u8] {
    value.as_bytes().unwrap_or_default()
}

fn url_parts(url: &Url) -> Value {
    let parts = [
        ("protocol", quirks::protocol(url)),
        ("username", quirks::username(url)),
        ("password", quirks::password(url)),
        ("hostname", quirks::hostname(url)),
        ("port", quirks::port(url)),
        ("host", quirks::host(url)),
        ("pathname", quirks::pathname(url)),
        ("search", quirks::search(url)),
        ("hash", quirks::hash(url)),
        ("origin", &quirks::origin(url)),
        ("start", &url[..url::Position::AfterPath]),
    ];
    Value::object(parts.map(|(name, part)| (name, part.into())))
}
