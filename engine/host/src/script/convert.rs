//! Values, columns and messages, to and from QuickJS.
//!
//! The builder hands over only plain data, of bounded depth and without cycles.

use rillway_data::{Column, Data, Texts, Type, Value};
use rillway_session::{Cells, Event, Request};
use rquickjs::object::Property;
use rquickjs::{Array, Ctx, Exception, FromJs, IntoJs, Object, Result, TypedArray, Value as Js};

/// A plain [`Value`] as an argument or result of a native function.
pub struct Plain(pub Value);

impl<'js> FromJs<'js> for Plain {
    fn from_js(_: &Ctx<'js>, js: Js<'js>) -> Result<Self> {
        from_js(js).map(Plain)
    }
}

impl<'js> IntoJs<'js> for Plain {
    fn into_js(self, ctx: &Ctx<'js>) -> Result<Js<'js>> {
        to_js(ctx, &self.0)
    }
}

fn from_js(js: Js) -> Result<Value> {
    if let Some(x) = js.as_number() {
        Ok(Value::number(x))
    } else if let Some(text) = js.as_string() {
        Ok(text.to_string_lossy()?.into())
    } else if let Some(flag) = js.as_bool() {
        Ok(flag.into())
    } else if let Some(n) = js.as_big_int() {
        Ok(n.clone().to_i64()?.into())
    } else if let Some(items) = js.as_array() {
        Ok(Value::List(items.iter().map(|item| from_js(item?)).collect::<Result<_>>()?))
    } else if let Some(object) = js.as_object() {
        if let Some(bytes) = object.as_typed_array::<u8>() {
            return Ok(Value::Bytes(bytes_of(bytes).into()));
        }
        let entry = |entry: Result<(String, Plain)>| entry.map(|(key, Plain(value))| (key, value));
        Ok(Value::object(object.props().map(entry).collect::<Result<Vec<_>>>()?))
    } else {
        Ok(Value::Null)
    }
}

/// A copy of the array's contents.
#[allow(unsafe_code)]
fn bytes_of(array: &TypedArray<u8>) -> Vec<u8> {
    // SAFETY: no script runs before the copy is made, so nothing can change or detach the buffer.
    // The safe way, a property lookup for each byte, is a hundred times slower.
    unsafe { array.as_bytes() }.unwrap_or_default().to_vec()
}

fn to_js<'js>(ctx: &Ctx<'js>, value: &Value) -> Result<Js<'js>> {
    match value {
        Value::Null => Ok(Js::new_null(ctx.clone())),
        Value::Bool(flag) => flag.into_js(ctx),
        Value::Int(n) => int(ctx, *n),
        Value::Float(x) => Ok(Js::new_number(ctx.clone(), *x)),
        Value::Text(text) => text.into_js(ctx),
        Value::Bytes(bytes) => TypedArray::new_copy(ctx.clone(), &**bytes)?.into_js(ctx),
        Value::Id(id) => id.to_string().into_js(ctx),
        Value::List(items) => array(ctx, items.iter().map(|item| to_js(ctx, item))),
        Value::Object(entries) => {
            let object = Object::new(ctx.clone())?;
            for (key, item) in entries.iter() {
                // Defined, not assigned, so that `__proto__` is a key like any other.
                object
                    .prop(&**key, Property::from(to_js(ctx, item)?).writable().enumerable().configurable())?;
            }
            Ok(object.into_value())
        }
        Value::Error => Exception::from_message(ctx.clone(), "this cell's computation failed")?.into_js(ctx),
    }
}

fn int<'js>(ctx: &Ctx<'js>, n: i64) -> Result<Js<'js>> {
    match i32::try_from(n) {
        Ok(small) => Ok(Js::new_int(ctx.clone(), small)),
        Err(_) if n.unsigned_abs() <= 1 << 53 => Ok(Js::new_float(ctx.clone(), n as f64)),
        Err(_) => Js::new_big_int(ctx.clone(), n),
    }
}

fn array<'js>(ctx: &Ctx<'js>, items: impl Iterator<Item = Result<Js<'js>>>) -> Result<Js<'js>> {
    let array = Array::new(ctx.clone())?;
    for (at, item) in items.enumerate() {
        array.set(at, item?)?;
    }
    Ok(array.into_value())
}

fn column_to_js<'js>(ctx: &Ctx<'js>, ty: &Type, column: &Column) -> Result<Js<'js>> {
    match (column.data(), column.marks()) {
        (Data::Int(cells), []) if *ty.required() == Type::Int => {
            array(ctx, cells.iter().map(|n| int(ctx, *n)))
        }
        (Data::Float(cells), []) => array(ctx, cells.iter().map(|x| Ok(Js::new_number(ctx.clone(), *x)))),
        (Data::Text(cells), []) => array(ctx, cells.iter().map(|text| text.into_js(ctx))),
        _ => array(ctx, column.values().map(|value| to_js(ctx, &ty.plain(&value)))),
    }
}

fn cells(column: &Array) -> Result<Cells> {
    let cells = column.iter().collect::<Result<Vec<Js>>>()?;
    if let Some(numbers) = cells.iter().map(Js::as_number).collect() {
        return Ok(Cells::Numbers(numbers));
    }
    if let Some(flags) = cells.iter().map(Js::as_bool).collect() {
        return Ok(Cells::Bools(flags));
    }
    if cells.iter().all(Js::is_string) {
        let mut texts = Texts::default();
        for text in cells.iter().filter_map(Js::as_string) {
            texts.push(text.clone().to_cstring()?.validate()?.as_str());
        }
        return Ok(Cells::Texts(texts));
    }
    cells.into_iter().map(from_js).collect::<Result<_>>().map(Cells::Plain)
}

pub fn request(request: &Object) -> Result<Request> {
    Ok(Request {
        kind: request.get("kind")?,
        target: request.get("target")?,
        detail: from_js(request.get("detail")?)?,
        columns: request.get::<_, Vec<Array>>("columns")?.iter().map(cells).collect::<Result<_>>()?,
    })
}

pub fn events<'js>(ctx: &Ctx<'js>, events: &[Event]) -> Result<Js<'js>> {
    let event = |event: &Event| {
        let object = Object::new(ctx.clone())?;
        object.set("kind", event.kind)?;
        object.set("target", event.target)?;
        object.set("detail", to_js(ctx, &event.detail)?)?;
        object.set(
            "columns",
            array(ctx, event.columns.iter().map(|(ty, column)| column_to_js(ctx, ty, column)))?,
        )?;
        Ok(object.into_value())
    };
    array(ctx, events.iter().map(event))
}
