//! Columns as the layers of `wit/udf.wit`, and back. Nothing in a reply is trusted.

use std::ops::Range;

use rillway_data::{Column, Data, Error, Result, Texts, Type, Value, bail};
use rillway_session::functions::Outcome;

use super::bindings::rillway::udf::types::{Layer, Reply, Spans};
use super::{Function, Rows};

/// Reads a type of a signature, unless it has no layers.
pub fn parse_type(spelling: &str) -> Result<Type> {
    fn crosses(ty: &Type) -> bool {
        match ty {
            Type::Null | Type::Any | Type::Array(_) => false,
            Type::Optional(inner) | Type::List(inner) => crosses(inner),
            Type::Tuple(items) => !items.is_empty() && items.iter().all(crosses),
            _ => true,
        }
    }
    let ty = Type::parse(&spelling.into())?;
    if crosses(&ty) { Ok(ty) } else { bail!("a component cannot take or give {ty}") }
}

pub fn encode(parameters: &[Type], rows: &Rows, range: Range<usize>) -> Result<Vec<Layer>> {
    let mut layers = Vec::new();
    for ((parameter, column), ty) in parameters.iter().zip(rows.arguments).zip(rows.types) {
        match (parameter, column.data(), column.marks()) {
            (Type::Int, Data::Int(cells), []) => layers.push(Layer::Ints(cells[range.clone()].into())),
            (Type::Float, Data::Float(cells), []) => layers.push(Layer::Floats(cells[range.clone()].into())),
            (Type::String, Data::Text(texts), []) => {
                let (text, offsets) = texts.parts();
                let (start, ends) = (offsets[range.start], &offsets[range.start + 1..=range.end]);
                let bytes = text.as_bytes()[start..offsets[range.end]].into();
                layers.push(Layer::Texts(Spans {
                    bytes,
                    ends: ends.iter().map(|end| (end - start) as u32).collect(),
                }));
            }
            _ => {
                let cells: Vec<Value> = range.clone().map(|row| ty.plain(&column.value(row))).collect();
                write(parameter, &cells.iter().collect::<Vec<_>>(), &mut layers)?;
            }
        }
    }
    Ok(layers)
}

/// Adds the layers of plain values.
fn write(ty: &Type, cells: &[&Value], layers: &mut Vec<Layer>) -> Result<()> {
    fn each<'a, T>(ty: &Type, cells: &[&'a Value], read: impl Fn(&'a Value) -> Option<T>) -> Result<Vec<T>> {
        cells
            .iter()
            .map(|cell| read(cell).ok_or_else(|| format!("expected {ty}, got {cell}").into()))
            .collect()
    }
    match ty {
        Type::Bool => layers.push(Layer::Bools(each(ty, cells, |cell| cell.as_bool().map(u8::from))?)),
        Type::Int => layers.push(Layer::Ints(each(ty, cells, Value::as_int)?)),
        Type::Float => layers.push(Layer::Floats(each(ty, cells, Value::as_float)?)),
        Type::Bytes => {
            let bytes = each(ty, cells, Value::as_bytes)?;
            layers.push(Layer::Bytes(spans(&bytes)));
        }
        Type::Json => {
            layers.push(Layer::Texts(spans(&each(ty, cells, |cell| serde_json::to_vec(cell).ok())?)))
        }
        Type::Optional(inner) => {
            layers.push(Layer::Present(cells.iter().map(|cell| u8::from(!cell.is_null())).collect()));
            write(inner, &cells.iter().copied().filter(|cell| !cell.is_null()).collect::<Vec<_>>(), layers)?;
        }
        Type::List(item) => {
            let lists = each(ty, cells, Value::as_list)?;
            layers.push(Layer::Lengths(lists.iter().map(|list| list.len() as u32).collect()));
            write(item, &lists.into_iter().flatten().collect::<Vec<_>>(), layers)?;
        }
        Type::Tuple(types) => {
            for (at, item) in types.iter().enumerate() {
                write(item, &each(ty, cells, |cell| cell.as_list()?.get(at))?, layers)?;
            }
        }
        _ => layers.push(Layer::Texts(spans(&each(ty, cells, Value::as_str)?))),
    }
    Ok(())
}

fn spans(cells: &[impl AsRef<[u8]>]) -> Spans {
    let mut spans = Spans { bytes: Vec::new(), ends: Vec::new() };
    for cell in cells {
        spans.bytes.extend_from_slice(cell.as_ref());
        spans.ends.push(spans.bytes.len() as u32);
    }
    spans
}

/// A reply as cells of the type `returns`.
pub fn decode(
    Reply { results, failures }: Reply,
    function: &Function,
    returns: &Type,
    rows: usize,
) -> Result<Outcome> {
    let wrong = || Error::new(format!("its reply is not one {} for each row", function.output));
    if !failures.is_sorted_by(|a, b| a.row < b.row)
        || failures.last().is_some_and(|last| last.row as usize >= rows)
    {
        return Err(wrong());
    }
    let mut layers = results.into_iter();
    let mut outcome = Outcome::new(returns);
    if failures.is_empty() && matches!(function.output, Type::Int | Type::Float | Type::String) {
        outcome.results = flat(&function.output, layers.next(), rows).ok_or_else(wrong)?;
    } else {
        let mut cells =
            read(&function.output, rows - failures.len(), &mut layers).ok_or_else(wrong)?.into_iter();
        let mut failures = failures.into_iter().peekable();
        for row in 0..rows {
            match failures.next_if(|failure| failure.row as usize == row) {
                Some(failure) => outcome.push_failure(format!("{}: {}", function.name, failure.message)),
                None => outcome.push_plain(returns, &cells.next().unwrap_or_default()),
            }
        }
    }
    if layers.len() == 0 { Ok(outcome) } else { Err(wrong()) }
}

/// The column of a type with one layer. Datetimes and JSON are still text.
fn flat(ty: &Type, layer: Option<Layer>, rows: usize) -> Option<Column> {
    let column = match (ty, layer?) {
        (Type::Bool, Layer::Bools(cells)) => Column::bools(cells.iter().map(|flag| *flag != 0).collect()),
        (Type::Int, Layer::Ints(cells)) => Column::ints(cells),
        (Type::Float, Layer::Floats(cells)) => Column::floats(cells),
        (Type::Bytes, Layer::Bytes(Spans { bytes, ends })) => {
            let offsets = offsets(&ends);
            let cells =
                offsets.windows(2).map(|span| Some(Value::Bytes(bytes.get(span[0]..span[1])?.into())));
            Column::from_values(ty, cells.collect::<Option<Vec<_>>>()?)
        }
        (Type::Bool | Type::Int | Type::Float | Type::Bytes, _) => return None,
        (_, Layer::Texts(Spans { bytes, ends })) => {
            Column::texts(Texts::from_parts(String::from_utf8(bytes).ok()?, offsets(&ends))?)
        }
        _ => return None,
    };
    (column.len() == rows).then_some(column)
}

fn offsets(ends: &[u32]) -> Vec<usize> {
    [0].into_iter().chain(ends.iter().map(|end| *end as usize)).collect()
}

/// Takes the layers of `rows` plain values.
fn read(ty: &Type, rows: usize, layers: &mut impl Iterator<Item = Layer>) -> Option<Vec<Value>> {
    match ty {
        Type::Optional(inner) => {
            let Layer::Present(present) = layers.next()? else { return None };
            let mut cells =
                read(inner, present.iter().filter(|flag| **flag != 0).count(), layers)?.into_iter();
            present.iter().map(|flag| if *flag == 0 { Some(Value::Null) } else { cells.next() }).collect()
        }
        Type::List(item) => {
            let Layer::Lengths(lengths) = layers.next()? else { return None };
            let mut items =
                read(item, lengths.iter().map(|length| *length as usize).sum(), layers)?.into_iter();
            Some(
                lengths
                    .iter()
                    .map(|length| Value::List(items.by_ref().take(*length as usize).collect()))
                    .collect(),
            )
        }
        Type::Tuple(types) => {
            let columns = types.iter().map(|item| read(item, rows, layers)).collect::<Option<Vec<_>>>()?;
            Some(
                (0..rows)
                    .map(|row| Value::List(columns.iter().map(|cells| cells[row].clone()).collect()))
                    .collect(),
            )
        }
        Type::Json => flat(ty, layers.next(), rows)?
            .as_texts()
            .iter()
            .map(|text| serde_json::from_str(text).ok())
            .collect(),
        _ => Some(flat(ty, layers.next(), rows)?.values().collect()),
    }
    .filter(|cells: &Vec<Value>| cells.len() == rows)
}
