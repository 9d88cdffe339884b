//! Inputs, outputs and the two logs.

use rillway_data::connector::{Changes, Declared, Wanted};
use rillway_data::{Field, Id, Result, Type};
use rillway_expr::Expr;

use super::calls::{Call, pairs};
use super::graph::{Graph, Spec, pointer_from, unchanged};
use crate::plan::{Edge, Facts, Log, Op, Origin, Replace, TopK};

fn declared(call: &Call) -> Result<Declared> {
    let field = |(name, ty): (&str, _)| {
        let ty = Type::parse(ty).map_err(|error| error.within(format_args!("column \"{name}\"")))?;
        Ok(Field { name: name.into(), ty })
    };
    let schema =
        call.options.get("schema").map(|schema| pairs(schema)?.into_iter().map(field).collect::<Result<_>>());
    let primary_key =
        call.options.names("primaryKey")?.map(|names| names.into_iter().map(String::from).collect());
    Ok(Declared { schema: schema.transpose()?, primary_key })
}

pub fn input(graph: &mut Graph, call: &Call) -> Result<Edge> {
    let input =
        graph.connectors.input(call.text("kind")?, call.field("target"), &call.options, declared(call)?)?;
    let description = input.describe();
    let shown = description.fields.iter().map(|field| (field.name.as_str(), &field.ty));
    let fields = shown.chain(description.hidden.iter().map(|ty| ("$key", ty)));
    let mut spec = Spec::new(Op::Source(graph.inputs.len()), None, Vec::new());
    for (at, (name, ty)) in fields.enumerate() {
        spec = spec.with(Origin::Read(Wanted::Field(at)), name, ty.clone());
    }
    spec = match (&description.key, description.changes) {
        (Some(_), _) => spec.with(Origin::Read(Wanted::Position), "$position", Type::Int),
        (None, Changes::Edits) => spec,
        (None, _) => spec.with(Origin::Read(Wanted::Origin), "$id", Type::Pointer),
    };
    graph.inputs.push(input);
    let mut rows = graph.add(spec)?;
    let once = description.once && !graph.durable;
    graph.assume(&rows, Facts { insert_only: description.changes == Changes::Appends, once });
    let width = description.fields.len();
    let id = match (&description.key, description.changes) {
        (Some(key), changes) => {
            rows = current_rows(graph, &rows, key, changes)?;
            pointer_from(key.iter().map(|&at| rows.expr(at)))?
        }
        (None, Changes::Edits) => pointer_from((0..width).map(|at| rows.expr(at)))?,
        (None, _) => rows.expr(rows.width() - 1),
    };
    super::calls::distinct_names(graph.table(&rows, id, unchanged(&rows, 0..width))?)
}

/// The last row of each key. The position is the last column of `rows`, and is not in the result.
fn current_rows(graph: &mut Graph, rows: &Edge, key: &[usize], changes: Changes) -> Result<Edge> {
    let position = rows.width() - 1;
    let order: Vec<usize> =
        key.iter().copied().chain([position]).chain((0..position).filter(|at| !key.contains(at))).collect();
    let (input, leading) = (rows.pick(order.iter().copied()), key.len() + 1);
    let (current, places) = match changes {
        // Taking back the last record of a key uncovers the one before.
        Changes::Retracts => {
            let mut columns = unchanged(&input, 0..input.width());
            columns.insert(leading, ("$id".into(), Expr::constant(Id::default().into(), Type::Pointer)));
            let port = graph.map(&input, columns)?.fixing(leading + 1);
            let spec = Spec::keyed(Op::TopK(TopK { k: 1, descending: true }), key.len(), port);
            let places = order.iter().copied().filter(|&at| at != position).collect();
            (graph.add(spec.carrying(0, leading + 1..input.width() + 1))?, places)
        }
        Changes::Edits => {
            (graph.pass(Op::Upsert(Replace::Edits), Some(key.len()), input.fixing_all())?, order)
        }
        _ => (graph.pass(Op::Upsert(Replace::ByPosition), Some(key.len()), input.fixing(leading))?, order),
    };
    Ok(current.pick((0..position).filter_map(|at| places.iter().position(|&place| place == at))))
}

pub fn output(graph: &mut Graph, call: &Call) -> Result<Edge> {
    let mut table = call.table(0)?.clone();
    let fields: Vec<Field> =
        table.columns[1..].iter().map(|s| Field { name: s.name.to_string(), ty: s.ty.clone() }).collect();
    let output = graph.connectors.output(call.text("kind")?, call.field("target"), &call.options, &fields)?;
    let has_half_steps = graph.nodes.iter().any(|node| node.op.starts_half_steps());
    let nets = !graph.facts(&table).insert_only && (has_half_steps || !graph.is_consolidated(&table));
    let consolidate = Op::Consolidate { whole_epoch: true };
    let written = if nets && output.nets_across_ids() {
        graph.pass(consolidate, Some(0), table.pick(1..table.width()).fixing_all())?
    } else {
        if nets {
            table = graph.pass(consolidate, Some(1), table.fixing_all())?;
        }
        table.pick((1..table.width()).chain(output.wants_ids().then_some(0)))
    };
    graph.add(Spec::new(
        Op::Sink(graph.outputs.len()),
        output.gathers().then_some(0),
        vec![written.fixing_all()],
    ))?;
    graph.outputs.push(output);
    Ok(table)
}

pub fn log(graph: &mut Graph, log: Log) -> Result<Edge> {
    let spec = Spec::new(Op::Log(log), None, Vec::new()).with(Origin::Own(0), "message", Type::String);
    let rows =
        graph.add(spec.with(Origin::Own(1), "site", Type::String).with(Origin::Own(2), "row", Type::Any))?;
    graph.table(&rows, pointer_from((0..3).map(|at| rows.expr(at)))?, unchanged(&rows, 0..3))
}
