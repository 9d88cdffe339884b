//! The connectors whose other end is the script, in front of those of the host.

use std::cell::Cell;
use std::sync::Arc;

use rillway_data::connector::{Changes, Connectors, Declared, Input, Output};
use rillway_data::{Field, Id, Options, Result, Value};

use crate::clock::Clock;
use crate::feed::{self, Feed};
use crate::link::Link;
use crate::live;
use crate::message::number;
use crate::outputs::{Form, ScriptOutput};

pub struct Registry<'a> {
    host: &'a dyn Connectors,
    link: Arc<Link>,
    feeds: Cell<i64>,
    pub last_input: Cell<Option<Arc<dyn Input>>>,
}

impl<'a> Registry<'a> {
    pub fn new(host: &'a dyn Connectors, link: Arc<Link>) -> Self {
        Registry { host, link, feeds: Cell::new(0), last_input: Cell::new(None) }
    }
}

impl Connectors for Registry<'_> {
    fn input(
        &self,
        kind: &str,
        target: &Value,
        options: &Options,
        declared: Declared,
    ) -> Result<Arc<dyn Input>> {
        match kind {
            "clock" => Ok(Arc::new(Clock::new(options)?)),
            "feed" | "replay" => Ok(Arc::new(Feed {
                link: self.link.clone(),
                number: number(target)?,
                repeats: options.flag("repeats")?.unwrap_or(true),
                source: Id::of(&[kind.into(), self.feeds.replace(self.feeds.get() + 1).into()]),
                description: match kind {
                    "feed" => feed::describe("fromIterable", declared, Changes::Appends)?,
                    _ => feed::describe("editable", declared, Changes::Retracts)?,
                },
            })),
            "live" => Ok(Arc::new(live::Port::unbound(declared)?)),
            _ => {
                let input = self.host.input(kind, target, options, declared)?;
                self.last_input.set(Some(input.clone()));
                Ok(input)
            }
        }
    }

    fn output(
        &self,
        kind: &str,
        target: &Value,
        options: &Options,
        fields: &[Field],
    ) -> Result<Arc<dyn Output>> {
        let form = match kind {
            "subscribe" => Form::Subscribe,
            "collect" => Form::Collect,
            "collectUpdates" => Form::CollectUpdates,
            "print" | "printUpdates" => Form::Print {
                updates: kind != "print",
                include_id: options.flag("includeId")?.unwrap_or(true),
            },
            _ => return self.host.output(kind, target, options, fields),
        };
        Ok(Arc::new(ScriptOutput {
            link: self.link.clone(),
            number: number(target)?,
            form,
            fields: fields.to_vec(),
        }))
    }
}
