//! `ix` and `ixRef` in expressions.

use rillway_data::{Options, Result, Type, Value, bail};
use rillway_expr::Expr;

use super::calls::{field, list};
use super::graph::{Named, null, op};
use super::pair::Side;
use super::scope::Scope;
use crate::plan::Slot;

/// Reads written text as the datetime or duration that the key has, and refuses what can equal no key.
fn fit_to_key(values: &[Expr], key: &[Type]) -> Result<Vec<Expr>> {
    // Ids are made of physical values, among which times are numbers.
    let family = |ty: &Type| match ty.required() {
        Type::Int | Type::Float | Type::Datetime | Type::DatetimeUtc | Type::Duration => Some(Type::Int),
        ty @ (Type::Bool | Type::String | Type::Bytes | Type::Pointer) => Some(ty.clone()),
        _ => None,
    };
    let fit = |(value, ty): (&Expr, &Type)| match (family(value.ty()), family(ty)) {
        (Some(given), Some(wanted)) if given != wanted => value.clone().widen(ty),
        _ => Ok(value.clone()),
    };
    let fitted = match values.len() == key.len() {
        true => values.iter().zip(key).map(fit).collect(),
        false => Err(format!("expected {} of them, got {}", key.len(), values.len()).into()),
    };
    let key = key.iter().map(Type::to_string).collect::<Vec<_>>().join(", ");
    fitted.map_err(|error| error.within(format_args!("the values of ixRef must fit the table's key [{key}]")))
}

impl<'s> Scope<'s, '_> {
    /// The columns of another table's row: a left join on its id.
    pub(super) fn lookup(&mut self, lookup: &'s Value) -> Result<Vec<Named>> {
        if let Some((_, columns)) = self.lookups.iter().find(|(known, _)| *known == lookup) {
            return Ok(columns.clone());
        }
        let options = Options::new(field(lookup, "options"))?;
        let (optional, misses) =
            (options.flag("optional")? == Some(true), options.flag("allowMisses")? == Some(true));
        options.finish()?;
        let Some(other) = field(lookup, "table").as_int().and_then(|input| self.tables.get(input as usize))
        else {
            bail!("a lookup's table is missing")
        };
        let mut is_adapted = false;
        let (pointer, shown) = match lookup.get("pointer") {
            Some(pointer) => (self.expr(pointer)?, None),
            None => {
                let mut values = self.exprs(list(field(lookup, "values"))?)?;
                if let Some(key) = self.graph.key_types(other) {
                    let fitted = fit_to_key(&values, &key)?;
                    is_adapted = std::mem::replace(&mut values, fitted) != values;
                }
                let options = Value::object([("optional", optional.into())]);
                (Expr::call("pointerFrom", values.clone(), &options)?, Some(values))
            }
        };
        if *pointer.ty().required() != Type::Pointer {
            bail!(
                "ix takes a pointer, and {} is {}; ixRef looks a row up by its key",
                self.show(&pointer),
                pointer.ty()
            );
        } else if pointer.ty().is_optional() && !optional {
            bail!("the pointer {} may be null; pass {{ optional: true }} to ix", self.show(&pointer));
        }
        let is_shareable = self.is_unconditional() || !pointer.can_fail();
        let mut left = self.graph.append(&self.edge, vec![self.guarded(pointer.clone())?])?;
        let at = left.width() - 1;
        if is_adapted {
            // A plan shows a datetime as it shows text, and state that was saved for the one does not fit the other.
            left.columns[at].name = "$adapted".into();
        }
        // A row whose pointer is an error stays, with errors for cells.
        let key = op("fillError", [left.expr(at), null(&Type::Pointer)])?;
        self.edge = self.graph.join([Side::new(&left, vec![key]), Side::by_id(other)], [true, false])?;
        // In a message, the other table's cells would pass for those of the row itself.
        self.edge.columns[left.width()..].iter_mut().for_each(|slot| slot.name = "$found".into());
        let found = self.edge.expr(left.width() + other.width() + 1);
        let is_optional = misses || pointer.ty().is_optional();
        let cell = |(column, slot): (usize, &Slot)| {
            let missing = match &shown {
                _ if misses => null(&slot.ty),
                Some(values) => {
                    let holes = vec!["{}"; values.len()].join(", ");
                    Expr::fail(
                        &format!("ixRef found no row with the key [{holes}]"),
                        values.clone(),
                        slot.ty.clone(),
                    )
                }
                None => {
                    Expr::fail("ix found no row with the id {}", vec![self.edge.expr(at)], slot.ty.clone())
                }
            };
            let missing = op("ifElse", [op("isNull", [self.edge.expr(at)])?, null(&slot.ty), missing])?;
            let cell = op("ifElse", [found.clone(), self.edge.expr(left.width() + column), missing])?;
            Ok((
                slot.name.clone(),
                if is_optional || slot.ty.is_optional() { cell } else { cell.assume_present() },
            ))
        };
        let columns = other.columns.iter().enumerate().map(cell).collect::<Result<Vec<_>>>()?;
        if is_shareable {
            self.lookups.push((lookup, columns.clone()));
        }
        Ok(columns)
    }
}
