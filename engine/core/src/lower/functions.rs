//! User functions in expressions.

use rillway_data::{Options, Result, Type, Value, bail};
use rillway_expr::Expr;

use super::calls::{field, list};
use super::graph::{Graph, Spec};
use super::scope::Scope;
use crate::plan::{Call, Function, Op, Origin};

impl Graph<'_> {
    /// The number by which operators know a function of the script.
    pub fn function(
        &mut self,
        id: &Value,
        arguments: Vec<Type>,
        returns: Type,
        options: Value,
    ) -> Result<usize> {
        let Some(id) = id.as_int() else { bail!("expected a function, got {id}") };
        let function = Function { id, arguments, returns, options, site: self.site.clone() };
        Ok(self.functions.iter().position(|known| *known == function).unwrap_or_else(|| {
            self.functions.push(function);
            self.functions.len() - 1
        }))
    }
}

pub fn returns(options: &Options) -> Result<Type> {
    options.get("returns").map_or(Ok(Type::Any), Type::parse)
}

/// Widens arguments to the `parameters` of a function that declares them, as a component's do.
pub fn fit(args: Vec<Expr>, options: &Options, skips_nulls: bool) -> Result<Vec<Expr>> {
    let Some(parameters) = options.get("parameters") else { return Ok(args) };
    let parameters = list(parameters)?.iter().map(Type::parse).collect::<Result<Vec<_>>>()?;
    if parameters.len() != args.len() {
        bail!("the function takes {} arguments, not {}", parameters.len(), args.len());
    }
    let fit = |((arg, parameter), number): ((Expr, Type), usize)| {
        let (given, wanted) =
            (arg.ty().clone(), parameter.clone().optional_if(skips_nulls && arg.ty().is_optional()));
        let widens = given.common(&wanted).is_none_or(|common| common == wanted);
        arg.widen(&wanted).ok().filter(|_| widens).ok_or_else(|| {
            format!("argument {number} of the function must be {parameter}, not {given}").into()
        })
    };
    args.into_iter().zip(parameters).zip(1..).map(fit).collect()
}

impl<'s> Scope<'s, '_> {
    /// Adds a function's result to the edge.
    pub(super) fn user_function(&mut self, value: &'s Value) -> Result<Expr> {
        let options = Options::new(field(value, "options"))?;
        let is_set = |name| Result::<_>::Ok(options.flag(name)? == Some(true));
        let (propagates_null, detached) = (is_set("propagateNull")?, is_set("fullyAsync")?);
        let args = fit(self.exprs(list(field(value, "args"))?)?, &options, propagates_null)?;
        let returns = returns(&options)?;
        let ty =
            returns.clone().optional_if(propagates_null && args.iter().any(|arg| arg.ty().admits_null()));
        let types = args.iter().map(|arg| arg.ty().clone()).collect();
        let function =
            self.graph.function(field(value, "function"), types, returns, field(value, "options").clone())?;

        // A deletion must not overtake its insertion, so a detached call ties the two together as well.
        let remembers = (detached || !is_set("deterministic")?) && !self.graph.facts(&self.edge).insert_only;
        let mut leading = vec![self.guard()?];
        leading.extend(args.into_iter().map(|arg| self.guarded(arg)).collect::<Result<Vec<_>>>()?);
        leading.extend(remembers.then(|| self.edge.expr(0)));
        let fixed = leading.len();
        let settled = self.graph.settle(&self.edge)?;
        let input = self.graph.prepend(&settled, leading)?;
        let (width, call) =
            (input.width(), Call { function, remembers, propagates_null, quiet: self.is_quiet, detached });
        let spec = Spec::new(Op::Call(call), None, vec![input.fixing(fixed)]).carrying(0, 0..width);
        self.edge = self.graph.add(spec.with(Origin::Own(0), &self.target, ty))?.skip(fixed);
        let result = self.edge.width() - 1;
        self.edge.columns[result].name = "$result".into();
        Ok(self.edge.expr(result))
    }
}
