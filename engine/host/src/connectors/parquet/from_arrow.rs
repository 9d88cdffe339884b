//! Arrow's arrays as columns of the declared types.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, downcast_dictionary_array, downcast_integer_array};
use arrow_schema::{DataType, TimeUnit};
use rillway_data::{Column, Result, Type, Value, bail};
use rillway_io::cell::{self, Decimal, Spelling};
use rillway_io::parse::Slot;

/// A cell that does not fit is null, and goes to `fault` with its row.
pub fn column(array: &dyn Array, slot: &Slot, mut fault: impl FnMut(usize, String)) -> Column {
    let (ty, default) = (&slot.field.ty, slot.default.as_ref());
    match (ty.required(), array.data_type(), array.null_count()) {
        (Type::Int, DataType::Int64, 0) => Column::ints(array.as_primitive::<Int64Type>().values().to_vec()),
        (Type::Float, DataType::Float64, 0) => {
            Column::floats(array.as_primitive::<Float64Type>().values().to_vec())
        }
        (Type::String, DataType::Utf8, 0) => {
            Column::texts(array.as_string::<i32>().iter().flatten().collect())
        }
        _ => {
            let cell = |row| match default.filter(|_| array.is_null(row) && !ty.admits_null()) {
                Some(default) => default.clone(),
                None => value(array, row, ty, slot.spelling)
                    .inspect_err(|error| fault(row, error.message.clone()))
                    .unwrap_or_default(),
            };
            Column::from_values(ty, (0..array.len()).map(cell))
        }
    }
}

fn value(array: &dyn Array, row: usize, ty: &Type, spelling: Spelling) -> Result<Value> {
    if array.is_null(row) || *array.data_type() == DataType::Null {
        return ty.admit(&Value::Null);
    }
    // As `any`, which is also the type of what is nested, text is itself. As `json`, it is JSON.
    let spelt = |text: &str, spelling| {
        if *ty == Type::Any { Ok(text.into()) } else { cell::parse(ty, text, spelling) }
    };
    let text = |text| spelt(text, spelling);
    let decimal = |unscaled: i128, scale: &i8| {
        let spelling = Spelling { decimal: Decimal::Point, ..spelling };
        spelt(&cell::decimal_text(unscaled, (*scale).into()), spelling)
    };
    let bytes = |bytes: &[u8]| match (ty.required(), str::from_utf8(bytes)) {
        (Type::String, Ok(text)) => Ok(text.into()),
        _ => ty.admit(&Value::Bytes(bytes.into())),
    };
    let list = |items: &dyn Array| {
        let each = |ty| {
            (0..items.len())
                .map(|row| value(items, row, ty, spelling))
                .collect::<Result<_>>()
                .map(Value::List)
        };
        if let Type::List(item) = ty.required() { each(item) } else { ty.admit(&each(&Type::Any)?) }
    };
    let timed = |count: i64, unit: i64, of: Type| match count.checked_mul(unit).map(Value::Int) {
        None => bail!("the time is outside the years 1678 to 2261"),
        Some(nanos) if *ty.required() == of => Ok(nanos),
        Some(nanos) => ty.admit(&of.plain(&nanos)),
    };
    downcast_integer_array!(
        array => i64::try_from(i128::from(array.value(row))).or_else(|_| bail!("it does not fit in an int")).and_then(|n| ty.admit(&n.into())),
        DataType::Boolean => ty.admit(&array.as_boolean().value(row).into()),
        DataType::Float32 => ty.admit(&f64::from(array.as_primitive::<Float32Type>().value(row)).into()),
        DataType::Float64 => ty.admit(&array.as_primitive::<Float64Type>().value(row).into()),
        DataType::Decimal32(_, scale) => decimal(array.as_primitive::<Decimal32Type>().value(row).into(), scale),
        DataType::Decimal64(_, scale) => decimal(array.as_primitive::<Decimal64Type>().value(row).into(), scale),
        DataType::Decimal128(_, scale) => decimal(array.as_primitive::<Decimal128Type>().value(row), scale),
        DataType::Utf8 => text(array.as_string::<i32>().value(row)),
        DataType::LargeUtf8 => text(array.as_string::<i64>().value(row)),
        DataType::Utf8View => text(array.as_string_view().value(row)),
        DataType::Binary => bytes(array.as_binary::<i32>().value(row)),
        DataType::LargeBinary => bytes(array.as_binary::<i64>().value(row)),
        DataType::BinaryView => bytes(array.as_binary_view().value(row)),
        DataType::FixedSizeBinary(_) => bytes(array.as_fixed_size_binary().value(row)),
        DataType::Date32 => timed(array.as_primitive::<Date32Type>().value(row).into(), 86_400_000_000_000, Type::Datetime),
        DataType::Date64 => timed(array.as_primitive::<Date64Type>().value(row), 1_000_000, Type::Datetime),
        DataType::Timestamp(unit, zone) => {
            let count = match unit {
                TimeUnit::Second => array.as_primitive::<TimestampSecondType>().value(row),
                TimeUnit::Millisecond => array.as_primitive::<TimestampMillisecondType>().value(row),
                TimeUnit::Microsecond => array.as_primitive::<TimestampMicrosecondType>().value(row),
                TimeUnit::Nanosecond => array.as_primitive::<TimestampNanosecondType>().value(row),
            };
            timed(count, nanos(unit), if zone.is_some() { Type::DatetimeUtc } else { Type::Datetime })
        }
        DataType::Duration(unit) => {
            let count = match unit {
                TimeUnit::Second => array.as_primitive::<DurationSecondType>().value(row),
                TimeUnit::Millisecond => array.as_primitive::<DurationMillisecondType>().value(row),
                TimeUnit::Microsecond => array.as_primitive::<DurationMicrosecondType>().value(row),
                TimeUnit::Nanosecond => array.as_primitive::<DurationNanosecondType>().value(row),
            };
            timed(count, nanos(unit), Type::Duration)
        }
        DataType::List(_) => list(&array.as_list::<i32>().value(row)),
        DataType::LargeList(_) => list(&array.as_list::<i64>().value(row)),
        DataType::FixedSizeList(..) => list(&array.as_fixed_size_list().value(row)),
        DataType::Struct(fields) => {
            let entry = |(field, column): (&arrow_schema::FieldRef, &arrow_array::ArrayRef)| Ok((field.name().clone(), value(column, row, &Type::Any, spelling)?));
            ty.admit(&Value::object(fields.iter().zip(array.as_struct().columns()).map(entry).collect::<Result<Vec<_>>>()?))
        }
        DataType::Dictionary(..) => downcast_dictionary_array!(
            array => value(array.values(), array.key(row).unwrap_or_default(), ty, spelling),
            other => bail!("cannot read Arrow's {other}")
        ),
        other => bail!("cannot read Arrow's {other}")
    )
}

fn nanos(unit: &TimeUnit) -> i64 {
    match unit {
        TimeUnit::Second => 1_000_000_000,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1_000,
        TimeUnit::Nanosecond => 1,
    }
}
