//! A program, lowered and optimised: what every worker runs.

mod aggregate;
pub(crate) mod axis;
mod distribute;
mod explain;
mod node;
mod op;
mod parameters;
mod prune;
mod schedule;

use std::sync::Arc;

use rillway_data::connector::{Input, Output, Reader, Writer};
use rillway_data::{Result, Type, Value};

pub(crate) use aggregate::{Aggregate, Reducer, Script};
pub(crate) use axis::Axis;
pub(crate) use node::{Edge, Facts, Node, Origin, Port, Slot};
pub(crate) use op::{Log, Op};
pub(crate) use parameters::{
    Asof, Call, Closing, Direction, Gate, Interval, Join, Merge, Replace, Sessions, Sign, Sliding, TopK,
};

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub workers: usize,
    /// Off, the plan assumes nothing and prunes no column: the twin that tests compare with.
    pub optimize: bool,
    /// Whether its state will be saved. No input counts as ended then, since a later run may find more.
    pub durable: bool,
}

/// A function of the script, as one place in the pipeline uses it.
#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    /// The number that the script knows it by.
    pub id: i64,
    pub arguments: Vec<Type>,
    pub returns: Type,
    /// Those of `rw.udf`; null for the functions of reducers, acceptors and predicates.
    pub options: Value,
    pub site: Arc<str>,
}

/// A program with a node for all that its calls ask for, needed or not.
pub(crate) struct Lowered {
    pub nodes: Vec<Node>,
    pub inputs: Vec<Arc<dyn Input>>,
    pub outputs: Vec<Arc<dyn Output>>,
    pub functions: Vec<Function>,
    pub stops_on_error: bool,
}

pub struct Plan {
    /// In the order in which an epoch finishes them. Only a loop's feedback goes backwards.
    pub(crate) nodes: Vec<Node>,
    pub(crate) inputs: Vec<Arc<dyn Input>>,
    pub(crate) outputs: Vec<Arc<dyn Output>>,
    pub(crate) functions: Vec<Function>,
    pub(crate) workers: usize,
    pub(crate) stops_on_error: bool,
    pub(crate) durable: bool,
    outline: Vec<String>,
}

/// One worker's readers and writers, each with its node.
#[derive(Default)]
pub struct Connections {
    pub(crate) worker: usize,
    pub(crate) readers: Vec<(usize, Box<dyn Reader>)>,
    pub(crate) writers: Vec<(usize, Box<dyn Writer>)>,
}

impl Plan {
    pub(crate) fn optimize(lowered: Lowered, settings: Settings) -> Plan {
        let Lowered { nodes, inputs, outputs, functions, stops_on_error } = lowered;
        let mut plan = Plan {
            nodes: prune::prune(&nodes, settings.optimize),
            inputs,
            outputs,
            functions,
            workers: settings.workers,
            stops_on_error,
            durable: settings.durable,
            outline: Vec::new(),
        };
        if settings.durable {
            plan.outline = plan.nodes.iter().map(|node| plan.signature(node)).collect();
        }
        let nodes = distribute::distribute(std::mem::take(&mut plan.nodes), settings);
        let sizes: Vec<u64> = plan.inputs.iter().map(|input| input.size_hint()).collect();
        plan.nodes = schedule::schedule(nodes, |input| sizes[input]);
        plan
    }

    /// For a durable plan, a line for each operator. Saved state fits only an equal outline.
    pub fn outline(&self) -> &[String] {
        &self.outline
    }

    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// Whether the run is sure to fail at the end of an epoch in which this function has failed.
    pub fn fails_with(&self, function: usize) -> bool {
        let mut uses = self.nodes.iter().filter_map(|node| match node.op {
            Op::Call(call) if call.function == function => {
                Some(!call.quiet && !call.detached && node.scope.is_none())
            }
            _ => None,
        });
        self.stops_on_error && uses.next() == Some(true) && uses.all(|is_reported| is_reported)
    }

    /// Whether it reads the error log or the late rows.
    pub fn shows_incidents(&self) -> bool {
        self.nodes.iter().any(|node| matches!(node.op, Op::Log(_)))
    }

    /// Whether an epoch leaves a trace even after its inverse has followed.
    pub fn depends_on_history(&self) -> bool {
        let remembers = |origin: &Origin| matches!(origin, Origin::Aggregate(a) if a.depends_on_history());
        let depends = |node: &&Node| node.op.depends_on_history() || node.outputs.iter().any(remembers);
        self.nodes.iter().filter(depends).any(|node| !matches!(node.op, Op::Sink(_)))
    }

    /// Opens the inputs, and only then the outputs, so that a missing file leaves old results alone.
    pub fn open(&self) -> Result<Vec<Connections>> {
        let mut all: Vec<_> =
            (0..self.workers).map(|worker| Connections { worker, ..Default::default() }).collect();
        for (at, node) in self.nodes.iter().enumerate() {
            if let Op::Source(input) = node.op {
                let read =
                    |origin: &Origin| if let Origin::Read(wanted) = origin { Some(*wanted) } else { None };
                let wanted: Vec<_> = node.outputs.iter().filter_map(read).collect();
                let readers = self.inputs[input].open(&wanted, self.workers).map_err(|e| e.at(&node.site))?;
                all.iter_mut().zip(readers).for_each(|(own, reader)| own.readers.push((at, reader)));
            }
        }
        for (at, node) in self.nodes.iter().enumerate() {
            if let Op::Sink(output) = node.op {
                let count = if self.outputs[output].gathers() { 1 } else { self.workers };
                let writers = self.outputs[output].open(count).map_err(|e| e.at(&node.site))?;
                all.iter_mut().zip(writers).for_each(|(own, writer)| own.writers.push((at, writer)));
            }
        }
        Ok(all)
    }
}
