//! Runs TypeScript as Node does: types become blanks, so every line and column stays where the user wrote it.

use std::sync::mpsc;

use swc_common::errors::{DiagnosticBuilder, Emitter, Handler};
use swc_common::sync::Lrc;
use swc_common::{SourceMap, Span};
use swc_ts_fast_strip::{Options, operate};

struct Complaints(mpsc::Sender<(String, Option<Span>)>);

impl Emitter for Complaints {
    fn emit(&mut self, diagnostic: &mut DiagnosticBuilder) {
        self.0.send((diagnostic.message(), diagnostic.span.primary_span())).ok();
    }
}

pub fn strip_types(name: &str, source: String) -> Result<String, String> {
    let (files, (complain, complaints)) = (Lrc::<SourceMap>::default(), mpsc::channel());
    let handler = Handler::with_emitter(false, false, Box::new(Complaints(complain)));
    let stripped = operate(&files, &handler, source, Options { module: Some(true), ..Options::default() });
    stripped.map(|output| output.code).map_err(|error| {
        let (message, span) = complaints.try_recv().unwrap_or((error.message, None));
        match span.and_then(|span| files.try_lookup_char_pos(span.lo).ok()) {
            Some(place) => format!("{message} (at {name}:{})", place.line),
            None => format!("{message} (in {name})"),
        }
    })
}
