//! Turns the builder's expressions into typed ones over the columns of one edge.
//!
//! Lookups and user functions are not row-wise, so each becomes an operator that widens the edge. Columns are
//! only ever added at its end, so expressions made earlier stay valid.

use std::ops::Range;
use std::sync::Arc;

use rillway_data::{Result, Type, Value, bail, nearest};
use rillway_expr::Expr;

use super::calls::{Call, field, list, name, pairs, position, position_among};
use super::graph::{Graph, Named, flag, null, op};
use crate::plan::Edge;

pub struct Scope<'s, 'a> {
    pub graph: &'s mut Graph<'a>,
    pub edge: Edge,
    pub tables: &'s [Edge],
    /// For the call's first two inputs: where their columns are on the edge, id first.
    pub rows: [Option<Range<usize>>; 2],
    /// Expressions that stand for a column already: grouping keys, reducers and calls that were made.
    pub known: Vec<(&'s Value, Expr)>,
    /// The columns of `w` and the group's id, after a reduce.
    pub group: Option<Vec<Named>>,
    /// The rows that have been looked up.
    pub lookups: Vec<(&'s Value, Vec<Named>)>,
    /// Expressions that a null check has narrowed.
    present: Vec<&'s Value>,
    /// The conditions under which the current expression is evaluated at all.
    conditions: Vec<Expr>,
    /// Inside `fillError`.
    pub is_quiet: bool,
    /// The column that is being made.
    pub target: Arc<str>,
}

/// Adds the expressions that cannot be null when `condition` is `outcome`.
fn narrowed<'v>(condition: &'v Value, outcome: bool, present: &mut Vec<&'v Value>) {
    let args = field(condition, "args").as_list().unwrap_or_default();
    match (field(condition, "call").as_str(), outcome) {
        (Some("isNotNull"), true) | (Some("isNull"), false) => present.extend(args),
        (Some("and"), true) | (Some("or"), false) => {
            args.iter().for_each(|arg| narrowed(arg, outcome, present))
        }
        (Some("not"), _) => args.iter().for_each(|arg| narrowed(arg, !outcome, present)),
        _ => {}
    }
}

/// Visits an expression and what is inside it, until `visit` returns false.
pub fn walk<'v>(expr: &'v Value, visit: &mut dyn FnMut(&'v Value) -> bool) {
    if visit(expr) {
        let lookup = field(expr, "of");
        let lists =
            [field(expr, "args"), field(lookup, "values")].map(|list| list.as_list().unwrap_or_default());
        lists.into_iter().flatten().chain(lookup.get("pointer")).for_each(|inner| walk(inner, visit));
    }
}

impl<'s, 'a> Scope<'s, 'a> {
    /// Over an edge on which no input's columns are to be found yet.
    pub fn over(graph: &'s mut Graph<'a>, call: &'s Call, edge: &Edge) -> Self {
        Scope {
            graph,
            edge: edge.clone(),
            tables: call.tables,
            rows: [None, None],
            known: Vec::new(),
            group: None,
            lookups: Vec::new(),
            present: Vec::new(),
            conditions: Vec::new(),
            is_quiet: false,
            target: "$value".into(),
        }
    }

    /// Over an edge that begins with the columns of one of the call's inputs.
    pub fn on(graph: &'s mut Graph<'a>, call: &'s Call, input: usize, edge: &Edge) -> Result<Self> {
        let mut scope = Scope::over(graph, call, edge);
        scope.rows[input] = Some(0..call.table(input)?.width());
        Ok(scope)
    }

    /// Over the call's first input.
    pub fn new(graph: &'s mut Graph<'a>, call: &'s Call) -> Result<Self> {
        Scope::on(graph, call, 0, call.table(0)?)
    }

    pub fn exprs(&mut self, values: impl IntoIterator<Item = &'s Value>) -> Result<Vec<Expr>> {
        values.into_iter().map(|value| self.expr(value)).collect()
    }

    /// Makes a table of `id` and the `[name, expression]` pairs.
    pub fn select(mut self, id: Expr, columns: &'s Value) -> Result<Edge> {
        let mut named = Vec::new();
        for (name, value) in pairs(columns)? {
            self.target = name.into();
            named.push((
                name.into(),
                self.expr(value).map_err(|error| error.within(format_args!("column \"{name}\"")))?,
            ));
        }
        super::calls::distinct_names(self.graph.table(&self.edge, id, named)?)
    }

    /// Drops the rows for which a condition does not hold, and narrows what it shows to be there.
    pub fn filter(&mut self, condition: &'s Value) -> Result<()> {
        let expr = self.condition(condition)?;
        self.edge = self.graph.filter(&self.edge, expr)?;
        narrowed(condition, true, &mut self.present);
        for value in &self.present {
            if let Ok(Some(at)) = self.own_column(value) {
                self.edge.columns[at].ty = self.edge.columns[at].ty.required().clone();
            }
        }
        Ok(())
    }

    pub fn condition(&mut self, value: &'s Value) -> Result<Expr> {
        match self.expr(value)? {
            expr if *expr.ty() == Type::Bool => Ok(expr),
            expr => bail!("the condition must be a bool, and {} is {}", self.show(&expr), expr.ty()),
        }
    }

    pub fn show(&self, expr: &Expr) -> String {
        expr.show(&|column| self.edge.columns[column].name.to_string())
    }

    pub fn expr(&mut self, value: &'s Value) -> Result<Expr> {
        let expr = match self.known.iter().find(|(known, _)| *known == value) {
            Some((_, expr)) => expr.clone(),
            None => self.lower(value)?,
        };
        Ok(if expr.ty().is_optional() && self.present.contains(&value) {
            expr.assume_present()
        } else {
            expr
        })
    }

    fn lower(&mut self, value: &'s Value) -> Result<Expr> {
        if let Some(column) = value.get("column") {
            self.column(value, name(column)?)
        } else if let Some(function) = value.get("call") {
            self.call(name(function)?, list(field(value, "args"))?, field(value, "options"))
        } else if let Some(reducer) = value.get("reducer") {
            bail!(
                "the reducer {} works only directly in reduce, not inside another reducer or elsewhere",
                name(reducer)?
            )
        } else if value.get("function").is_some() {
            let result = self.user_function(value)?;
            // Under a condition it has not been called for all rows.
            if self.is_unconditional() {
                self.known.push((value, result.clone()));
            }
            Ok(result)
        } else {
            let ty = value.get("type").filter(|ty| !ty.is_null()).map(Type::parse).transpose()?;
            Expr::literal(field(value, "literal"), ty)
        }
    }

    /// Where a column of one of the inputs is on the edge.
    fn own_column(&self, value: &Value) -> Result<Option<usize>> {
        let row = field(value, "of").as_int().and_then(|input| self.rows.get(input as usize)?.clone());
        let Some(row) = row else { return Ok(None) };
        Ok(Some(row.start + position_among(&self.edge.columns[row], name(field(value, "column"))?)?))
    }

    fn column(&mut self, value: &'s Value, column: &str) -> Result<Expr> {
        if let Some(at) = self.own_column(value)? {
            return Ok(self.edge.expr(at));
        }
        let columns = match (field(value, "of"), &self.group) {
            (lookup @ Value::Object(_), _) => self.lookup(lookup)?,
            (Value::Text(_), Some(group)) => group.clone(),
            (_, Some(group)) if column == "$id" => group.clone(),
            (_, Some(_)) => {
                position(&self.tables[0], column)?;
                bail!(
                    "\"{column}\" is not a grouping column; group by it, or put it in a reducer such as any or unique"
                )
            }
            _ => bail!("the column \"{column}\" belongs to a row that cannot be used here"),
        };
        match columns.iter().find(|(name, _)| &**name == column) {
            Some((_, expr)) => Ok(expr.clone()),
            None => {
                bail!("unknown column \"{column}\"; {}", nearest(column, columns[1..].iter().map(|c| &*c.0)))
            }
        }
    }

    /// Lowers an argument that is evaluated only where `conditions` hold.
    fn branch(
        &mut self,
        value: &'s Value,
        conditions: Vec<Result<Expr>>,
        present: Vec<&'s Value>,
    ) -> Result<Expr> {
        let before = (self.conditions.len(), self.present.len());
        // A condition of the wrong type is for the function itself to complain about.
        self.conditions
            .extend(conditions.into_iter().flatten().filter(|condition| *condition.ty() == Type::Bool));
        self.present.extend(present);
        let expr = self.expr(value);
        self.conditions.truncate(before.0);
        self.present.truncate(before.1);
        expr
    }

    fn when(&mut self, (test, source): (&Expr, &'s Value), outcome: bool, value: &'s Value) -> Result<Expr> {
        let mut present = Vec::new();
        narrowed(source, outcome, &mut present);
        self.branch(value, vec![if outcome { Ok(test.clone()) } else { op("not", [test.clone()]) }], present)
    }

    fn call(&mut self, function: &str, args: &'s [Value], options: &Value) -> Result<Expr> {
        let each = |name, exprs: &[Expr]| exprs.iter().map(|expr| op(name, [expr.clone()])).collect();
        let exprs = match (function, args) {
            ("ifElse", [condition, yes, no]) => {
                let test = self.expr(condition)?;
                vec![
                    test.clone(),
                    self.when((&test, condition), true, yes)?,
                    self.when((&test, condition), false, no)?,
                ]
            }
            ("and" | "or", [first, second]) => {
                let test = self.expr(first)?;
                vec![test.clone(), self.when((&test, first), function == "and", second)?]
            }
            ("coalesce", _) => args.iter().try_fold(Vec::new(), |mut earlier: Vec<Expr>, arg| {
                earlier.push(self.branch(arg, each("isNull", &earlier), Vec::new())?);
                Result::<_>::Ok(earlier)
            })?,
            ("require", [value, needed @ ..]) => {
                let exprs = self.exprs(needed)?;
                [vec![self.branch(value, each("isNotNull", &exprs), needed.iter().collect())?], exprs]
                    .concat()
            }
            ("fillError", [value, fallback]) => {
                let was_quiet = std::mem::replace(&mut self.is_quiet, true);
                let tried = self.expr(value);
                self.is_quiet = was_quiet;
                let tried = tried?;
                let never = op("ifElse", [op("isNull", [tried.clone()])?, flag(false), flag(false)])?;
                vec![tried, self.branch(fallback, vec![op("fillError", [never, flag(true)])], Vec::new())?]
            }
            _ => self.exprs(args)?,
        };
        let shown: Vec<Expr> = exprs.iter().take(3).cloned().collect();
        Expr::call(function, exprs, options).map_err(|error| {
            let columns = shown.iter().filter(|expr| expr.as_column().is_some());
            let columns: Vec<String> =
                columns.map(|expr| format!("{} is {}", self.show(expr), expr.ty())).collect();
            if columns.is_empty() {
                error
            } else {
                format!("{} ({})", error.message, columns.join(", ")).into()
            }
        })
    }

    pub fn is_unconditional(&self) -> bool {
        self.conditions.is_empty() && !self.is_quiet
    }

    /// Whether the current expression is evaluated for a row. Failures here are reported where they belong.
    pub fn guard(&self) -> Result<Expr> {
        let Some((first, rest)) = self.conditions.split_first() else { return Ok(flag(true)) };
        let all = rest.iter().try_fold(first.clone(), |all, next| op("and", [all, next.clone()]))?;
        op("fillError", [all, flag(false)])
    }

    /// An expression that an operator needs for all rows, but that may fail only where it is really evaluated.
    pub fn guarded(&self, expr: Expr) -> Result<Expr> {
        let ty = expr.ty().clone();
        if self.is_unconditional() || !expr.can_fail() {
            return Ok(expr);
        }
        let expr = if self.is_quiet {
            op("fillError", [expr, Expr::constant(Value::Error, ty.clone())])?
        } else {
            expr
        };
        let expr = op("ifElse", [self.guard()?, expr, null(&ty)])?;
        Ok(if ty.is_optional() { expr } else { expr.assume_present() })
    }
}
