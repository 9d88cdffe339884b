//! The options of a view: which rows it shows, and in what order.

use std::cmp::Ordering;
use std::sync::Arc;

use rillway_core::state::Store;
use rillway_data::{Column, Field, Options, Result, Value, bail};

/// Columns, each with whether it descends. Ties go by the id.
#[derive(PartialEq, Eq)]
pub struct Order(Vec<(usize, bool)>);

impl Order {
    /// A total order of the distinct rows in `store`, whose last column is the id.
    pub fn compare(&self, store: &Store, a: u32, b: u32) -> Ordering {
        let ties = (0..store.width()).rev().map(|column| (column, false));
        for (column, descends) in self.0.iter().copied().chain(ties) {
            match store.compare(column, a, b) {
                Ordering::Equal => {}
                order => return if descends { order.reverse() } else { order },
            }
        }
        Ordering::Equal
    }
}

pub struct Selection {
    /// The columns of `where`, and a one-row column of the value that each must have.
    pub columns: Vec<usize>,
    pub values: Vec<Arc<Column>>,
    pub order: Order,
    pub offset: usize,
    pub limit: Option<usize>,
}

impl Selection {
    pub fn parse(options: &Value, fields: &[Field]) -> Result<Selection> {
        let options = Options::new(options)?;
        let column = |name: &str| -> Result<usize> {
            Field::position(fields, name).or_else(|hint| bail!("unknown column \"{name}\"; {hint}"))
        };
        let (mut columns, mut values) = (Vec::new(), Vec::new());
        for (name, plain) in
            options.read("where", "an object of values", Value::as_object)?.unwrap_or_default()
        {
            let at = column(name)?;
            let value =
                fields[at].ty.admit(plain).map_err(|error| error.within(format!("where {name:?}")))?;
            columns.push(at);
            values.push(Arc::new(Column::from_values(&fields[at].ty, [value])));
        }
        let term = |term: &Value| match term.as_list().unwrap_or(std::slice::from_ref(term)) {
            [Value::Text(name)] => Ok((column(name)?, false)),
            [Value::Text(name), Value::Text(way)] if matches!(&**way, "asc" | "desc") => {
                Ok((column(name)?, &**way == "desc"))
            }
            _ => bail!("a term of orderBy is a name, [name, \"asc\"] or [name, \"desc\"], not {term}"),
        };
        let terms =
            options.get("orderBy").map(|terms| terms.as_list().unwrap_or(std::slice::from_ref(terms)));
        let order = Order(terms.unwrap_or_default().iter().map(term).collect::<Result<_>>()?);
        let (offset, limit) = (options.count("offset", 0)?.unwrap_or(0), options.count("limit", 0)?);
        options.finish()?;
        Ok(Selection { columns, values, order, offset, limit })
    }
}
