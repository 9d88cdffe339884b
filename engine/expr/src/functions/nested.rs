//! Values made of values: tuples, lists, arrays, JSON and the ids of keys.

use std::borrow::Cow;
use std::sync::Arc;

use rillway_data::{Column, Data, Id, Result, Type, Value, bail};

use crate::check::{Family, Use};
use crate::kernel::{Cells, Nulls, boxed, place, spread};
use crate::{Expr, widen};

pub const FUNCTIONS: Family = &[
    ("at", at),
    ("get", get),
    ("makeTuple", make_tuple),
    ("makeObject", make_object),
    ("pointerFrom", pointer_from),
];

fn make_tuple(used: &mut Use) -> Result<Expr> {
    let ty = Type::Tuple(used.args.iter().map(|arg| arg.ty.clone()).collect());
    check_size(&ty)?;
    let run = boxed(|call| {
        let items: Vec<Cells> = (0..call.arity()).map(|arg| call.cells(arg)).collect();
        call.each_value(&mut |row| {
            Ok(Value::List(items.iter().map(|item| item.at(row).into_owned()).collect()))
        })
    });
    used.kernel(ty, Nulls::Seen, false, run)
}

/// A tuple of tuples can double with each `select`.
fn check_size(ty: &Type) -> Result<()> {
    const MAX_ITEMS: usize = 100_000;
    fn items(ty: &Type, levels: usize) -> usize {
        match ty.required() {
            _ if levels == 0 => MAX_ITEMS + 1,
            Type::Tuple(types) => {
                types.iter().fold(0, |sum, ty| items(ty, levels - 1).max(1).saturating_add(sum))
            }
            Type::List(item) => items(item, levels - 1),
            _ => 1,
        }
    }
    if items(ty, rillway_data::MAX_DEPTH) > MAX_ITEMS {
        bail!("a tuple has at most {MAX_ITEMS} items, and nests at most {} levels", rillway_data::MAX_DEPTH);
    }
    Ok(())
}

fn make_object(used: &mut Use) -> Result<Expr> {
    let mut fields: Vec<(Arc<str>, usize)> = Vec::new();
    for key in (0..used.args.len()).step_by(2) {
        let name = used.written(key)?;
        if used.args.get(key + 1).is_none_or(|value| *value.ty.required() == Type::Bytes) {
            bail!("makeObject needs a value for \"{name}\" that JSON can hold");
        }
        fields.retain(|(earlier, _)| **earlier != *name);
        fields.insert(fields.partition_point(|(earlier, _)| **earlier < *name), (name.into(), key + 1));
    }
    let run = boxed(move |call| {
        let fields: Vec<_> =
            fields.iter().map(|(name, arg)| (name, call.cells(*arg), call.arg_type(*arg))).collect();
        call.each_value(&mut |row| {
            let entries = fields.iter().map(|(name, cells, ty)| (Arc::clone(name), ty.plain(&cells.at(row))));
            let object = Value::Object(entries.collect());
            widen::check_extent(&object)?;
            Type::Json.admit(&object)
        })
    });
    used.kernel(Type::Json, Nulls::Seen, true, run)
}

fn pointer_from(used: &mut Use) -> Result<Expr> {
    let optional = used.options.flag("optional")?.unwrap_or(false);
    let run = boxed(|call| {
        let full = |arg| spread(Cow::Borrowed(call.arg(arg)), call.arg_type(arg), call.rows);
        let columns: Vec<Cow<Column>> = (0..call.arity()).map(full).collect();
        Data::Id(Id::of_rows(&columns.iter().map(|column| &**column).collect::<Vec<_>>(), call.rows))
    });
    used.kernel(
        Type::Pointer.optional_if(optional),
        if optional { Nulls::Spread } else { Nulls::Seen },
        false,
        run,
    )
}

/// The place that `index` names among `len` items; a negative one counts from the end.
fn position(index: i64, len: usize) -> Option<usize> {
    usize::try_from(if index < 0 { index + len as i64 } else { index }).ok().filter(|at| *at < len)
}

/// The type of an item of the receiver, and whether the item is certain to be there.
fn item_type(used: &mut Use, receiver: &Type) -> Result<(Type, bool)> {
    Ok(match (receiver, used.ty(1)) {
        (Type::Json, Type::Int | Type::String) => (Type::Json, true),
        (Type::Any, Type::Int | Type::String) | (Type::Array(_), Type::Int) => (Type::Any, false),
        (Type::List(item), Type::Int) => ((**item).clone(), false),
        (Type::Tuple(items), Type::Int) => match used.args[1].as_constant().and_then(Value::as_int) {
            Some(index) => match position(index, items.len()) {
                Some(at) => (items[at].clone(), true),
                None if used.name == "get" => (Type::Null, false),
                None => bail!("the tuple {receiver} has no item {index}"),
            },
            None => {
                let item = items.iter().try_fold(None, |all: Option<Type>, one| {
                    all.map_or(Some(one.clone()), |all| all.common(one)).map(Some)
                });
                let item = item.flatten().unwrap_or(Type::Any);
                let list = item.clone().list().optional_if(used.ty(0).is_optional());
                used.args[0] = used.args[0].clone().widen(&list)?;
                (item, false)
            }
        },
        _ => return Err(used.refuse("a list, tuple or array with an int, or json with an int or a string")),
    })
}

/// Looks up one row's item. JSON has no negative indexes.
fn item<'v>(container: &'v Value, key: &Column, row: usize, json: bool) -> Option<&'v Value> {
    match (container, key.data()) {
        (_, Data::Text(keys)) => container.get(keys.get(place(keys.len(), row))),
        (Value::List(items), Data::Int(keys)) => {
            let index = Some(keys[place(keys.len(), row)]).filter(|index| *index >= 0 || !json)?;
            position(index, items.len()).map(|at| &items[at])
        }
        _ => None,
    }
}

fn at(used: &mut Use) -> Result<Expr> {
    used.arity(2..=2)?;
    let json = *used.ty(0).required() == Type::Json;
    let receiver = if json { Type::Json } else { used.ty(0).clone() };
    let (ty, certain) = item_type(used, &receiver)?;
    let run = boxed(move |call| {
        let (containers, keys) = (call.cells(0), call.arg(1));
        let array = Some(call.arg_type(0).required()).filter(|ty| matches!(ty, Type::Array(_)));
        call.each_value(&mut |row| match item(&containers.at(row), keys, row, json) {
            Some(found) => Ok(array.map_or_else(|| found.clone(), |array| array.plain(found))),
            None if certain => Ok(Value::Null),
            None => bail!("there is no such item"),
        })
    });
    used.kernel(ty, Nulls::Spread, !certain, run)
}

fn get(used: &mut Use) -> Result<Expr> {
    used.arity(2..=3)?;
    let receiver = used.ty(0).required().clone();
    let json = receiver == Type::Json;
    let (found_type, _) = item_type(used, &receiver)?;
    let default =
        if used.args.len() == 3 { used.args.remove(2) } else { Expr::constant(Value::Null, Type::Null) };
    let unified = widen::unify(vec![Expr::column(0, found_type.clone()), default]);
    used.args.extend(unified.map_err(|error| error.within("the default of get"))?.pop());
    let ty = used.ty(2).clone();
    let array = matches!(receiver, Type::Array(_));
    let converts = array || found_type.required() != ty.required();
    let found_type = if array { receiver } else { found_type };
    let run = boxed(move |call| {
        let (containers, keys, defaults, ty) = (call.cells(0), call.arg(1), call.cells(2), call.ty);
        call.each_value(&mut |row| match item(&containers.at(row), keys, row, json) {
            Some(found) if converts && !found.is_null() => ty.admit(&found_type.plain(found)),
            Some(found) => Ok(found.clone()),
            None => Ok(defaults.at(row).into_owned()),
        })
    });
    used.kernel(ty, Nulls::Seen, converts && !array, run)
}
