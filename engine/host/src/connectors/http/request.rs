//! One request: who may send it, and the rows in its body.

use std::net::IpAddr;
use std::sync::Arc;

use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::{Body, Incoming};
use hyper::header::{AUTHORIZATION, HOST, ORIGIN};
use hyper::http::uri::Authority;
use hyper::{Method, Request, StatusCode};
use rillway_data::{BATCH_ROWS, Batch, Column, Result, Value, bail};
use rillway_io::lock;
use rillway_io::parse::{self, Layout, Slot};
use serde_json::value::RawValue;
use subtle::ConstantTimeEq;

use super::server::{ENDED, PATIENCE, Response, respond};
use super::{HttpInput, Inbox};

const MAX_BODY: usize = 16 << 20;
pub const ROOM: usize = 4 * MAX_BODY;

type Refusal = (StatusCode, String);

pub(super) async fn handle(inbox: Arc<Inbox>, request: Request<Incoming>) -> Response {
    match deliver(&inbox, request).await {
        Ok(rows) => respond(StatusCode::ACCEPTED, format!("rows taken: {rows}")),
        Err((status, message)) => respond(status, message),
    }
}

async fn deliver(inbox: &Inbox, request: Request<Incoming>) -> Result<usize, Refusal> {
    let input = &inbox.input;
    admit(input, &request)?;
    let deletes = match *request.method() {
        Method::POST => false,
        Method::DELETE if input.key.is_some() => true,
        _ => {
            return Err((
                StatusCode::METHOD_NOT_ALLOWED,
                "use POST, or DELETE if the input has a primaryKey".into(),
            ));
        }
    };
    let ended = || (StatusCode::SERVICE_UNAVAILABLE, ENDED.to_string());
    let mut incoming = request.into_body();
    let size = incoming.size_hint().upper().unwrap_or(MAX_BODY as u64);
    if size > MAX_BODY as u64 {
        return Err(too_large(incoming));
    }
    let _room = inbox.room.acquire_many(size as u32).await.map_err(|_| ended())?;
    let body = match tokio::time::timeout(PATIENCE, Limited::new(&mut incoming, MAX_BODY).collect()).await {
        Ok(Ok(body)) => body.to_bytes(),
        Ok(Err(error)) if error.is::<LengthLimitError>() => return Err(too_large(incoming)),
        _ => return Err((StatusCode::REQUEST_TIMEOUT, "the body did not arrive".into())),
    };
    let batch = rows(input, &body, deletes).map_err(|error| (StatusCode::BAD_REQUEST, error.message))?;
    let (rows, (taken, answer)) = (batch.len(), tokio::sync::oneshot::channel());
    lock(&inbox.waiting).as_mut().ok_or_else(ended)?.push_back((batch, taken));
    (input.wake)();
    answer.await.map_or_else(|_| Err(ended()), |()| Ok(rows))
}

/// Many clients read no answer before they have sent everything, so the rest is taken and thrown away.
fn too_large(mut rest: Incoming) -> Refusal {
    tokio::spawn(tokio::time::timeout(
        PATIENCE,
        async move { while let Some(Ok(_)) = rest.frame().await {} },
    ));
    (StatusCode::PAYLOAD_TOO_LARGE, format!("a body has at most {} MiB", MAX_BODY >> 20))
}

fn admit(input: &HttpInput, request: &Request<Incoming>) -> Result<(), Refusal> {
    let header = |name| request.headers().get(name).map(|value| value.as_bytes());
    if let Some(token) = &input.token {
        let given = header(AUTHORIZATION).and_then(|value| value.split_at_checked(7));
        let is_right = given.is_some_and(|(scheme, given)| {
            scheme.eq_ignore_ascii_case(b"Bearer ") && given.ct_eq(token.as_bytes()).into()
        });
        return is_right
            .then_some(())
            .ok_or((StatusCode::UNAUTHORIZED, "send Authorization: Bearer TOKEN".into()));
    }
    // Any web page can make the user's browser post to loopback.
    let is_local = header(HOST).and_then(|host| Authority::try_from(host).ok()).is_some_and(|authority| {
        let host = authority.host().trim_matches(['[', ']']);
        host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    });
    let refusal = (
        StatusCode::FORBIDDEN,
        "requests from web pages or under another host name need the option token".into(),
    );
    (is_local && header(ORIGIN).is_none()).then_some(()).ok_or(refusal)
}

/// The body is an object, an array of them, or JSON Lines. A deletion needs only the key.
fn rows(input: &HttpInput, body: &[u8], deletes: bool) -> Result<Batch> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    let records: Result<Vec<&RawValue>, _> = match body.trim_ascii_start().first() {
        None => bail!("the body is empty"),
        Some(b'[') => serde_json::from_slice(body),
        Some(_) => serde_json::Deserializer::from_slice(body).into_iter().collect(),
    };
    let records = records.map_err(|error| format!("not JSON: {error}"))?;
    let is_read = |at: &usize| !deletes || input.key.iter().flatten().any(|part| part == at);
    let slots: Vec<Slot> = (0..input.slots.len()).filter(is_read).map(|at| input.slots[at].clone()).collect();
    let mut read = Batch::new(slots.iter().map(|slot| Column::empty(&slot.field.ty)), Vec::new());
    // In pieces, so that a body full of faults is given up early.
    for piece in records.chunks(BATCH_ROWS) {
        let mut text = Vec::new();
        for record in piece {
            let start = text.len();
            text.extend_from_slice(record.get().as_bytes());
            parse::join_lines(&mut text[start..]);
            text.push(b'\n');
        }
        let parsed = Layout::JsonLines.parse(&slots, &text);
        if let Some(fault) = parsed.faults.into_iter().next() {
            let place = format!("record {}", read.len() + fault.line as usize + 1);
            return Err(fault.reject(place).message.into());
        }
        read.append(&Batch::new(parsed.columns, vec![if deletes { -1 } else { 1 }; piece.len()]));
    }
    let mut columns = read.columns.iter().cloned();
    let column = |(at, slot): (usize, &Slot)| {
        let nulls = || Column::repeat(&slot.field.ty, &Value::Null, read.len()).into();
        is_read(&at).then(|| columns.next()).flatten().unwrap_or_else(nulls)
    };
    Ok(read.with_columns(input.slots.iter().enumerate().map(column).collect()))
}
