//! The binary form gives back what went in, and refuses what is cut short.

use rillway_data::{Batch, Column, Id, Type, Value, Wire};

fn sample() -> Batch {
    let nested =
        Value::object([("a", Value::List([Value::Null, Value::Bytes([1, 2].into()), true.into()].into()))]);
    let ints = |far: i64| (Type::Int, [(-3).into(), far.into(), Value::Null]);
    let columns = [
        ints(252),
        ints(253),
        ints(1 << 20),
        ints(1 << 40),
        (Type::Int, [i64::MIN.into(), i64::MAX.into(), Value::Error]),
        (Type::Bool, [true.into(), false.into(), Value::Null]),
        (Type::Float, [Value::float(f64::NAN), Value::float(-1.5), Value::float(f64::INFINITY)]),
        (Type::String, ["".into(), "żółć".repeat(99).into(), Value::Null]),
        (Type::Pointer, [Value::Id(Id([1, u64::MAX])), Value::Error, Value::Null]),
        (Type::Any, [nested, Value::Id(Id([2, 3])), Value::float(0.5)]),
    ];
    Batch::new(columns.map(|(ty, values)| Column::from_values(&ty, values)), vec![1, -1, 70_000])
}

fn cells(batch: &Batch) -> Vec<Vec<Value>> {
    batch.columns.iter().map(|column| column.values().collect()).collect()
}

#[test]
fn batches_come_back_as_they_were() {
    for batch in [sample(), sample().slice(0..0), sample().slice(1..2), sample().with_columns(Vec::new())] {
        let back = Batch::from_bytes(&batch.to_bytes()).unwrap();
        assert_eq!((cells(&back), back.diffs), (cells(&batch), batch.diffs));
    }
}

#[test]
fn cut_or_changed_bytes_never_panic() {
    let bytes = sample().to_bytes();
    for at in 0..bytes.len() {
        assert!(Batch::from_bytes(&bytes[..at]).is_none());
        for flip in [1, 0x80, 0xff] {
            let mut changed = bytes.clone();
            changed[at] ^= flip;
            Batch::from_bytes(&changed).iter().for_each(|batch| drop(cells(batch)));
        }
    }
}
