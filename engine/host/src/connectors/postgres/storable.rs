//! What PostgreSQL has no place for: a null in a key, and the character NUL.

use rillway_data::{Batch, Column, Data, Field, Result, Value, bail};

use super::table::Table;

/// The same rows, with `for_nul` in the place of each NUL.
pub fn rows(mut batch: Batch, table: &Table, for_nul: Option<&str>) -> Result<Batch> {
    let shown = |batch: &Batch, row: usize| {
        let cell =
            |(field, column): (&Field, &Column)| (field.name.clone(), field.ty.plain(&column.value(row)));
        Value::object(table.fields.iter().zip(batch.columns.iter().map(|column| &**column)).map(cell))
    };
    for at in 0..batch.columns.len() {
        let (Field { name, ty }, column) = (&table.fields[at], &batch.columns[at]);
        // No row equals a null, so it could be neither replaced nor deleted.
        let is_null = |row: &usize| !column.is_value(*row);
        if let Some(row) = (0..column.marks().len()).find(is_null).filter(|_| table.key.contains(&at)) {
            bail!(
                "the key's column \"{name}\" is null in {}; rw.coalesce gives it a value",
                shown(&batch, row)
            );
        }
        let first_nul = match column.data() {
            Data::Text(texts) if texts.parts().0.contains('\0') => {
                texts.iter().position(|text| text.contains('\0'))
            }
            Data::Values(values) => values.iter().position(has_nul),
            _ => None,
        };
        batch.columns[at] = match (first_nul, for_nul) {
            (None, _) => continue,
            (_, Some(text)) => {
                Column::from_values(ty, column.values().map(|cell| replaced(&cell, text))).into()
            }
            (Some(row), None) => bail!(
                "the column \"{name}\" has a NUL character in {}; the option replaceNul gives text to store in its place",
                shown(&batch, row)
            ),
        };
    }
    Ok(batch)
}

fn has_nul(value: &Value) -> bool {
    match value {
        Value::Text(text) => text.contains('\0'),
        Value::List(items) => items.iter().any(has_nul),
        Value::Object(entries) => entries.iter().any(|(name, item)| name.contains('\0') || has_nul(item)),
        _ => false,
    }
}

fn replaced(value: &Value, by: &str) -> Value {
    match value {
        Value::Text(text) => text.replace('\0', by).into(),
        Value::List(items) => Value::List(items.iter().map(|item| replaced(item, by)).collect()),
        Value::Object(entries) => {
            Value::object(entries.iter().map(|(name, item)| (name.replace('\0', by), replaced(item, by))))
        }
        other => other.clone(),
    }
}
